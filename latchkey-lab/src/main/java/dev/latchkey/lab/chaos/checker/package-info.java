/** The history of a round, and the rules that it must keep. Nothing here does I/O. Start with {@code Checker}. */
@NullMarked
package dev.latchkey.lab.chaos.checker;

import org.jspecify.annotations.NullMarked;
