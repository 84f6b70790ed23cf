/** What each client JVM of a chaos run does, with every call printed as an operation. Start with {@code ClientMain}. */
@NullMarked
package dev.latchkey.lab.chaos.workload;

import org.jspecify.annotations.NullMarked;
