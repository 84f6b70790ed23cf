/** The read-only page at {@code /}, and the data that it polls. */
@NullMarked
package dev.latchkey.server.console;

import org.jspecify.annotations.NullMarked;
