/** The lock's implementation. Start with {@code LockState}. Not public API. */
@NullMarked
package dev.latchkey.internal.lock;

import org.jspecify.annotations.NullMarked;
