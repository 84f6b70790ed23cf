/** The read-only page at {@code /}, and the data that it polls. Start at {@code ConsoleDataController}. */
@NullMarked
package dev.latchkey.server.console;

import org.jspecify.annotations.NullMarked;
