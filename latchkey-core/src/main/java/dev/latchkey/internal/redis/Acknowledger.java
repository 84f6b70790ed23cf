package dev.latchkey.internal.redis;

import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets the calls on one socket share a {@code WAIT}.
 *
 * <p>A call joins once its reply is in, so every {@code WAIT} sent from then on comes after its writes. One is out at a
 * time, and those who join meanwhile share the next. A {@code WAIT} blocks its socket, so each is given only part of the
 * timeout and is repeated for the calls that still have time, which lets reads, releases and heartbeats through.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callback tells every call.
final class Acknowledger {
    private static final int WAITS_PER_TIMEOUT = 4;

    final StatefulRedisConnection<byte[], byte[]> connection;

    private final int replicas;
    private final long waitMillis;
    private List<Pending> next = new ArrayList<>();
    private boolean waiting;

    /** A call that has its reply and needs the replicas. */
    interface Pending {
        void acknowledged();

        /** Returns whether to go on waiting. */
        boolean shortOf(long acknowledging);

        /** The socket closed, or the server is no longer a primary or refuses {@code WAIT}. */
        void broken(Throwable error);
    }

    Acknowledger(StatefulRedisConnection<byte[], byte[]> connection, int replicas, Duration timeout) {
        this.connection = connection;
        this.replicas = replicas;
        this.waitMillis = Math.max(1, timeout.toMillis() / WAITS_PER_TIMEOUT);
    }

    void add(Pending pending) {
        synchronized (this) {
            next.add(pending);
            if (waiting) {
                return;
            }
            waiting = true;
        }
        sendNext(List.of());
    }

    private void sendNext(List<Pending> stillWaiting) {
        List<Pending> covered;
        synchronized (this) {
            next.addAll(stillWaiting);
            waiting = !next.isEmpty();
            if (!waiting) {
                return;
            }
            covered = next;
            next = new ArrayList<>();
        }
        connection
                .async()
                .waitForReplication(replicas, waitMillis)
                .whenComplete((count, error) -> sendNext(tell(covered, count, error)));
    }

    private List<Pending> tell(List<Pending> covered, @Nullable Long count, Throwable error) {
        if (count == null) {
            covered.forEach(pending -> pending.broken(error));
        } else if (count >= replicas) {
            covered.forEach(Pending::acknowledged);
        } else {
            return covered.stream().filter(pending -> pending.shortOf(count)).toList();
        }
        return List.of();
    }
}
