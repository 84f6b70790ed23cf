package dev.latchkey.internal.redis.deployment;

import java.util.OptionalInt;

/**
 * A client's choices about servers that can lose data.
 *
 * @param replicas how many must acknowledge; empty for as many as answer
 * @param allowEviction whether to lock and create sales on a server that may evict any key
 */
public record Safeguards(OptionalInt replicas, boolean allowEviction) {}
