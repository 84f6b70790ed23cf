/**
 * Keeps locks on a majority of independent servers. {@code QuorumStore} is the way in, and {@code VoteTally} has the algorithm.
 * Not public API.
 */
@NullMarked
package dev.latchkey.internal.lock.quorum;

import org.jspecify.annotations.NullMarked;
