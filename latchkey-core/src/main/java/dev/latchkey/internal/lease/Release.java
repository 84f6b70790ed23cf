package dev.latchkey.internal.lease;

/**
 * A request that ends an owner id in Redis. It frees what the owner holds, and takes the owner out of the queue.
 *
 * @param tombstone whether a request of this owner may still be on its way, so that Redis must refuse it when it arrives
 */
public record Release(String owner, LeaseTerms terms, boolean tombstone) {}
