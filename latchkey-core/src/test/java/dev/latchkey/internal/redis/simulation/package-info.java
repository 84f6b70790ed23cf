/**
 * Runs the real Redis client against a model of Redis and a network, on one thread in virtual time. Start with {@link
 * dev.latchkey.internal.redis.simulation.Simulation}. The checks on each answer are in {@code CheckedRequest}.
 */
package dev.latchkey.internal.redis.simulation;
