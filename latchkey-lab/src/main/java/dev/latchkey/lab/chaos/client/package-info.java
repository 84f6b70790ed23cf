/** The program that each client JVM of a chaos run executes. */
@NullMarked
package dev.latchkey.lab.chaos.client;

import org.jspecify.annotations.NullMarked;
