/**
 * Finds out which server is the primary for a slot, and follows failover: one address, Sentinel or Cluster. A new topology
 * implements {@link dev.latchkey.internal.redis.topology.Topology}, and {@code Discovery} chooses it. Not public API.
 */
@NullMarked
package dev.latchkey.internal.redis.topology;

import org.jspecify.annotations.NullMarked;
