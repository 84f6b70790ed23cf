/** Real Redis servers on loopback, child processes that never outlive the JVM, and a proxy that injects faults. */
@NullMarked
package dev.latchkey.localredis;

import org.jspecify.annotations.NullMarked;
