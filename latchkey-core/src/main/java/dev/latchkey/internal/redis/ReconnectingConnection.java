package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one connection alive by replacing it.
 *
 * <p>A link is dialling, open, or down. A connection lives for exactly one socket: when the socket closes the
 * connection is closed too, which fails its unanswered commands instead of letting Lettuce replay them unseen. A link
 * that is down dials again when asked for its connection, and at each heartbeat.
 *
 * <p>A peer can also vanish without closing the socket. The heartbeat sends a {@code PING}, and drops a connection that
 * leaves it unanswered for {@link #BEATS_OF_PATIENCE} beats. It counts beats and not time, so that a pause of this
 * process is not taken for silence of the other.
 *
 * @param <C> the connection, with whatever was learnt in opening it
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a ping or a close.
final class ReconnectingConnection<C> {
    private static final Logger LOG = LoggerFactory.getLogger(ReconnectingConnection.class);
    private static final int BEATS_OF_PATIENCE = 4;
    private static final long MIN_BEAT_NANOS = MILLISECONDS.toNanos(60);
    private static final long REDIAL_GAP_NANOS = MILLISECONDS.toNanos(50);
    private static final long STUCK_DIAL_NANOS = MILLISECONDS.toNanos(250);
    private static final Duration MIN_DIAL_TIMEOUT = Duration.ofMillis(500);

    private final Function<Duration, CompletableFuture<C>> dial;
    private final Function<C, StatefulRedisConnection<byte[], byte[]>> socket;
    private final Function<C, CompletionStage<?>> heartbeat;
    private final Scheduler scheduler;
    private final Duration patience;
    private final Runnable onTrouble;

    private volatile @Nullable Open<C> open;
    private @Nullable CompletableFuture<C> lastDial;
    private long lastDialNanos;

    /** The last dial, until one of the tries that {@link #leaveIf} may run side by side has ended it. */
    private @Nullable CompletableFuture<C> pendingDial;

    private int tries;
    private boolean closed;
    private volatile CompletableFuture<?> lastClose = CompletableFuture.completedFuture(true);

    private record Open<C>(C connection, CompletableFuture<C> ready, AtomicInteger beatsUnanswered) {}

    /** The task runs at each beat that finds the link down or slow to answer. */
    static <C> ReconnectingConnection<C> pinging(
            Function<Duration, CompletableFuture<C>> dial,
            Function<C, StatefulRedisConnection<byte[], byte[]>> socket,
            Scheduler scheduler,
            Duration patience,
            Runnable onTrouble) {
        return new ReconnectingConnection<>(
                dial, socket, connection -> socket.apply(connection).async().ping(), scheduler, patience, onTrouble);
    }

    /** As {@link #pinging}, with another command for the heartbeat. */
    ReconnectingConnection(
            Function<Duration, CompletableFuture<C>> dial,
            Function<C, StatefulRedisConnection<byte[], byte[]>> socket,
            Function<C, CompletionStage<?>> heartbeat,
            Scheduler scheduler,
            Duration patience,
            Runnable onTrouble) {
        this.socket = socket;
        this.heartbeat = heartbeat;
        this.onTrouble = onTrouble;
        this.dial = dial;
        this.scheduler = scheduler;
        this.patience = patience;
    }

    /** Dials for the first time and starts the heartbeat. */
    void start() {
        scheduleBeat();
        connection();
    }

    /** Returns the open connection, or the dial in progress, or a dial that failed a moment ago. */
    CompletableFuture<C> connection() {
        Open<C> current = open;
        return current != null ? current.ready() : redial();
    }

    private CompletableFuture<C> redial() {
        CompletableFuture<C> next = new CompletableFuture<>();
        Duration floor;
        int number;
        synchronized (this) {
            long now = scheduler.nowNanos();
            CompletableFuture<C> last = lastDial;
            if (closed) {
                return CompletableFuture.failedFuture(new ClosedChannelException());
            }
            if (last != null && (open != null || !last.isDone() || now - lastDialNanos < REDIAL_GAP_NANOS)) {
                return last;
            }
            floor = last == null ? Dialer.FIRST_TIMEOUT : MIN_DIAL_TIMEOUT;
            lastDial = next;
            lastDialNanos = now;
            pendingDial = next;
            number = ++tries;
        }
        tryDial(next, number, floor);
        return next;
    }

    /** The first try to connect decides the dial, or else the failure of the latest. */
    private void tryDial(CompletableFuture<C> result, int number, Duration floor) {
        CompletableFuture.completedFuture(patience.compareTo(floor) > 0 ? patience : floor)
                .thenCompose(dial)
                .whenComplete((connection, error) -> {
                    if (error == null) {
                        adopt(connection, result);
                    } else if (decidesByFailing(result, number)) {
                        result.completeExceptionally(error);
                    }
                });
    }

    private synchronized boolean decidesByFailing(CompletableFuture<C> result, int number) {
        return number == tries && decides(result);
    }

    private synchronized boolean decides(CompletableFuture<C> result) {
        boolean first = result == pendingDial;
        pendingDial = first ? null : pendingDial;
        return first;
    }

    private void adopt(C connection, CompletableFuture<C> ready) {
        socket.apply(connection).addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                drop(connection);
            }
        });
        boolean first;
        boolean wanted;
        synchronized (this) {
            first = decides(ready);
            wanted = first && !closed;
            if (wanted) {
                open = new Open<>(connection, ready, new AtomicInteger());
            }
        }
        if (!wanted) {
            lastClose = socket.apply(connection).closeAsync();
        } else if (!socket.apply(connection).isOpen()) {
            drop(connection);
        }
        if (first) {
            ready.complete(connection);
        }
    }

    /**
     * Leaves a connection that leads to a server which has been replaced. A dial that takes long gets a second try beside
     * it. The first may be waiting for that server, but it may also be nearly through on a slow network or a busy machine.
     */
    void leaveIf(Predicate<C> outdated) {
        CompletableFuture<C> dialled;
        synchronized (this) {
            dialled = lastDial;
            if (pendingDial != null) {
                CompletableFuture<C> slow = pendingDial;
                scheduler.after(lastDialNanos + STUCK_DIAL_NANOS - scheduler.nowNanos(), () -> tryAgainBeside(slow));
            }
        }
        if (dialled != null) {
            dialled.thenAccept(connection -> {
                if (outdated.test(connection)) {
                    drop(connection);
                }
            });
        }
    }

    private void tryAgainBeside(CompletableFuture<C> slow) {
        int number;
        synchronized (this) {
            if (closed || slow != pendingDial) {
                return;
            }
            number = ++tries;
        }
        tryDial(slow, number, MIN_DIAL_TIMEOUT);
    }

    /** Returns the open connection, if there is one, without dialling. */
    Optional<C> ifOpen() {
        return Optional.ofNullable(open).map(Open::connection);
    }

    /** Closes this connection if it is still the link's. The next caller gets a new one. */
    void drop(C connection) {
        synchronized (this) {
            Open<C> current = open;
            if (current == null || !current.connection().equals(connection)) {
                return;
            }
            open = null;
        }
        lastClose = socket.apply(connection).closeAsync();
    }

    /** Closes the present connection, if there is one, so that the next is dialled afresh. */
    void hangUp() {
        Open<C> current = open;
        if (current != null) {
            drop(current.connection());
        }
    }

    private void scheduleBeat() {
        scheduler.after(Math.max(MIN_BEAT_NANOS, patience.toNanos() / BEATS_OF_PATIENCE), this::beat);
    }

    private void beat() {
        synchronized (this) {
            if (closed) {
                return;
            }
        }
        scheduleBeat();
        Open<C> current = open;
        if (current == null) {
            onTrouble.run();
            redial();
            return;
        }
        int unanswered = current.beatsUnanswered().getAndIncrement();
        if (unanswered > 0) {
            onTrouble.run();
        }
        if (unanswered >= BEATS_OF_PATIENCE) {
            LOG.info("A connection to Redis has gone silent. Replacing it.");
            drop(current.connection());
        } else if (unanswered == 0) {
            heartbeat.apply(current.connection()).whenComplete((pong, error) -> {
                if (error == null || ErrorTranslator.errorReply(error) != null) {
                    current.beatsUnanswered().set(0);
                }
            });
        }
    }

    /** Ends the link for good. The future completes when its connection has closed. */
    CompletableFuture<?> shut() {
        synchronized (this) {
            closed = true;
        }
        hangUp();
        return lastClose;
    }

    /** Waits briefly for links to close. Lettuce warns of each that is still closing when its client shuts down. */
    static void awaitClosed(List<? extends CompletableFuture<?>> closing) {
        CompletableFuture.allOf(closing.toArray(CompletableFuture<?>[]::new))
                .handle((done, error) -> true)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join();
    }
}
