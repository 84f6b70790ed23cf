/** Answers "what happened to this order?" for the command line, the API and the console. Start at {@code OrderLookup}. */
@NullMarked
package dev.latchkey.server.orders;

import org.jspecify.annotations.NullMarked;
