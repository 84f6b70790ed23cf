/**
 * Runs scripts on Redis: batching, resending, redirections, timeouts and waiting for replicas. A request goes from {@link
 * dev.latchkey.internal.redis.Batcher} to {@link dev.latchkey.internal.redis.ScriptRunner} to {@code RetryingCall}. The
 * clock and the connections are passed in. Not public API.
 */
@NullMarked
package dev.latchkey.internal.redis;

import org.jspecify.annotations.NullMarked;
