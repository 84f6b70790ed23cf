/** The page at {@code /}, the data that it polls, and its actions. Start at {@code SalesController}. */
@NullMarked
package dev.latchkey.server.console;

import org.jspecify.annotations.NullMarked;
