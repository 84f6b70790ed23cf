/** The history of a chaos run, and the rules that it is checked against. Nothing here does I/O. */
@NullMarked
package dev.latchkey.lab.chaos.check;

import org.jspecify.annotations.NullMarked;
