/** Programs that each start a Redis of their own, and so run with nothing set up. */
@NullMarked
package dev.latchkey.examples;

import org.jspecify.annotations.NullMarked;
