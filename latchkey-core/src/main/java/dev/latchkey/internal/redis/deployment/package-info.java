/**
 * Opens and owns the connections of one client, and examines each server before a call reaches it: its version, its
 * replicas, its eviction policy, and whether it has restarted. Start with {@code Redis}, or {@code IndependentServers} for a
 * quorum. Not public API.
 */
@NullMarked
package dev.latchkey.internal.redis.deployment;

import org.jspecify.annotations.NullMarked;
