/** The entry point, {@code Latchkey}, and the exceptions that every part of the library throws. */
@NullMarked
package dev.latchkey;

import org.jspecify.annotations.NullMarked;
