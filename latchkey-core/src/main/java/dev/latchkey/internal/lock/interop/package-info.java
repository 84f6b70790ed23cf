/**
 * Shares locks with other programs: their key formats in {@code KeyLayout}, and taking turns with them in
 * {@code ForeignHolderPolicy}. Not public API.
 */
@NullMarked
package dev.latchkey.internal.lock.interop;

import org.jspecify.annotations.NullMarked;
