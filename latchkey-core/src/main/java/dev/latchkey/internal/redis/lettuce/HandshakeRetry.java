package dev.latchkey.internal.redis.lettuce;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Repeats a dial whose failure has no cause, so that a wrong password is not blamed on the network.
 *
 * <p>Lettuce closes the connection when Redis refuses the handshake, and on a busy machine it may then report the closing
 * and not the refusal. A peer that really hangs up looks the same. Such a peer gets one burst of dials, and no more until
 * a dial to it has ended in another way.
 */
final class HandshakeRetry {
    static final int MAX_REPEATS = 20;

    private final Map<String, Long> unexplainedInARow = new ConcurrentHashMap<>();
    private volatile boolean stopped;

    /** Repeats only in the first half of the timeout, so that a peer that is slow to hang up is not waited for twice. */
    <C> CompletableFuture<C> dial(String server, Duration timeout, Supplier<CompletableFuture<C>> dial) {
        return dialUntil(System.nanoTime() + timeout.toNanos() / 2, server, dial);
    }

    private <C> CompletableFuture<C> dialUntil(long deadlineNanos, String server, Supplier<CompletableFuture<C>> dial) {
        CompletableFuture<C> attempt = dial.get();
        return attempt.handle((connection, error) -> {
                    if (error == null || !LettuceErrors.isUnexplained(error)) {
                        unexplainedInARow.remove(server);
                        return false;
                    }
                    return unexplainedInARow.merge(server, 1L, Long::sum) <= MAX_REPEATS
                            && System.nanoTime() - deadlineNanos < 0
                            && !stopped;
                })
                .thenCompose(again -> again ? dialUntil(deadlineNanos, server, dial) : attempt);
    }

    /** Ends all repeats. Shutting Lettuce down closes its handshakes, which would otherwise be dialled again. */
    void stop() {
        stopped = true;
    }
}
