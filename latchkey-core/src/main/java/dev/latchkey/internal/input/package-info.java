/** Checks of what callers pass in. Not public API. */
@NullMarked
package dev.latchkey.internal.input;

import org.jspecify.annotations.NullMarked;
