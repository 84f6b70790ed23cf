package dev.latchkey.internal.lease;

/**
 * A request that checks an owner's key, and puts it back if a restart or a failover has lost it.
 *
 * @param millis for how long the key must live at least
 * @param renewed whether the lease is renewed. If so, a key that has survived may lack its latest renewals
 * @param seenNanos when Redis was last known to have the key. Only a server that was met later can have lost it
 */
public record Reclaim(String owner, long millis, boolean renewed, long seenNanos) {}
