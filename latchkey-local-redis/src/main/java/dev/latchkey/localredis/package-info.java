/**
 * Real Redis servers on loopback, child processes that never outlive the JVM, and a proxy that injects faults. Start at
 * {@code LocalRedis}; {@code LocalTopology} groups several, and {@code FaultProxy} stands in front of one.
 */
@NullMarked
package dev.latchkey.localredis;

import org.jspecify.annotations.NullMarked;
