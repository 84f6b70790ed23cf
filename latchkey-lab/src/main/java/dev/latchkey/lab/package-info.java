/** The command line of the experiments. */
@NullMarked
package dev.latchkey.lab;

import org.jspecify.annotations.NullMarked;
