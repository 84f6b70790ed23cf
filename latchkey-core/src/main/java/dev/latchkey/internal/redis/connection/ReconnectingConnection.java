package dev.latchkey.internal.redis.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.threads.Scheduler;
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
 * Keeps one connection to a server, and dials a new one whenever it closes or goes silent.
 *
 * <p>It is dialling, open, or down. When the socket closes, the connection is closed too, which fails its unanswered
 * commands: the caller decides what to send again. While down, it dials when asked for the connection, and at each
 * heartbeat. Its state is guarded by its monitor, except that callers read the open connection without it.
 *
 * <p>A peer can also vanish without closing the socket. The heartbeat sends a {@code PING}, and drops a connection that
 * leaves it unanswered for {@link #BEATS_PER_TIMEOUT} beats. It counts beats and not time, so that a pause of this
 * process is not taken for silence of the other.
 *
 * @param <C> the connection, with whatever was learnt in opening it
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a ping or a close.
public final class ReconnectingConnection<C> {
    /** The least time for a first dial, which also pays for loading classes and seeding TLS. */
    public static final Duration FIRST_DIAL_TIMEOUT = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(ReconnectingConnection.class);
    private static final int BEATS_PER_TIMEOUT = 4;
    private static final long MIN_BEAT_NANOS = MILLISECONDS.toNanos(60);
    private static final long REDIAL_GAP_NANOS = MILLISECONDS.toNanos(50);
    private static final long STUCK_DIAL_NANOS = MILLISECONDS.toNanos(250);
    private static final Duration MIN_DIAL_TIMEOUT = Duration.ofMillis(500);

    private final Function<Duration, CompletableFuture<C>> dial;
    private final Function<C, Connection> socket;
    private final Function<C, CompletionStage<?>> heartbeat;
    private final Scheduler scheduler;
    private final Duration timeout;
    private final Runnable onTrouble;

    private volatile @Nullable Open<C> open;
    private @Nullable CompletableFuture<C> lastDial;
    private long lastDialNanos;

    /** The last dial, until one of the tries that {@link #dropIf} may run side by side has ended it. */
    private @Nullable CompletableFuture<C> pendingDial;

    private int tries;
    private boolean closed;
    private volatile CompletableFuture<?> lastClose = CompletableFuture.completedFuture(true);

    private record Open<C>(C connection, CompletableFuture<C> ready, AtomicInteger beatsUnanswered) {}

    /** Opens nothing yet. The task runs at each heartbeat that finds the connection down or slow to answer. */
    public static <C> ReconnectingConnection<C> pinging(
            Function<Duration, CompletableFuture<C>> dial,
            Function<C, Connection> socket,
            Scheduler scheduler,
            Duration timeout,
            Runnable onTrouble) {
        return new ReconnectingConnection<>(
                dial, socket, connection -> socket.apply(connection).ping(), scheduler, timeout, onTrouble);
    }

    /** As {@link #pinging}, with another command for the heartbeat. */
    public ReconnectingConnection(
            Function<Duration, CompletableFuture<C>> dial,
            Function<C, Connection> socket,
            Function<C, CompletionStage<?>> heartbeat,
            Scheduler scheduler,
            Duration timeout,
            Runnable onTrouble) {
        this.socket = socket;
        this.heartbeat = heartbeat;
        this.onTrouble = onTrouble;
        this.dial = dial;
        this.scheduler = scheduler;
        this.timeout = timeout;
    }

    /** Dials for the first time and starts the heartbeat. */
    public void start() {
        scheduleBeat();
        get();
    }

    /** Returns the open connection, or the dial in progress, or a dial that failed a moment ago. */
    public CompletableFuture<C> get() {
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
            floor = last == null ? FIRST_DIAL_TIMEOUT : MIN_DIAL_TIMEOUT;
            lastDial = next;
            lastDialNanos = now;
            pendingDial = next;
            number = ++tries;
        }
        tryDial(next, number, floor);
        return next;
    }

    /** The dial succeeds with the first try that connects, and fails only when the latest try fails. */
    private void tryDial(CompletableFuture<C> result, int number, Duration floor) {
        CompletableFuture.completedFuture(timeout.compareTo(floor) > 0 ? timeout : floor)
                .thenCompose(dial)
                .whenComplete((connection, error) -> {
                    if (error == null) {
                        adopt(connection, result);
                    } else if (claimDialIfLatestTry(result, number)) {
                        result.completeExceptionally(error);
                    }
                });
    }

    private synchronized boolean claimDialIfLatestTry(CompletableFuture<C> result, int number) {
        return number == tries && claimDial(result);
    }

    private synchronized boolean claimDial(CompletableFuture<C> result) {
        boolean first = result == pendingDial;
        pendingDial = first ? null : pendingDial;
        return first;
    }

    private void adopt(C connection, CompletableFuture<C> ready) {
        socket.apply(connection).onDisconnect(() -> drop(connection));
        boolean first;
        boolean wanted;
        synchronized (this) {
            first = claimDial(ready);
            wanted = first && !closed;
            if (wanted) {
                open = new Open<>(connection, ready, new AtomicInteger());
            }
        }
        if (!wanted) {
            lastClose = socket.apply(connection).close();
        } else if (!socket.apply(connection).isOpen()) {
            drop(connection);
        }
        if (first) {
            ready.complete(connection);
        }
    }

    /**
     * Drops the connection if it leads to a server that has been replaced. A dial that is taking long may be stuck on that
     * server, so a second try starts beside it. The first is not abandoned, since it may only be slow.
     */
    public void dropIf(Predicate<C> outdated) {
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
    public Optional<C> ifOpen() {
        return Optional.ofNullable(open).map(Open::connection);
    }

    /** Closes this connection if it is still the current one. The next caller gets a new one. */
    public void drop(C connection) {
        synchronized (this) {
            Open<C> current = open;
            if (current == null || !current.connection().equals(connection)) {
                return;
            }
            open = null;
        }
        lastClose = socket.apply(connection).close();
    }

    /** Closes the present connection, if there is one, so that the next is dialled afresh. */
    public void dropCurrent() {
        Open<C> current = open;
        if (current != null) {
            drop(current.connection());
        }
    }

    private void scheduleBeat() {
        scheduler.after(Math.max(MIN_BEAT_NANOS, timeout.toNanos() / BEATS_PER_TIMEOUT), this::beat);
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
        if (unanswered >= BEATS_PER_TIMEOUT) {
            LOG.info("A connection to Redis has gone silent. Replacing it.");
            drop(current.connection());
        } else if (unanswered == 0) {
            heartbeat.apply(current.connection()).whenComplete((pong, error) -> {
                if (error == null || ErrorReply.of(error) != null) {
                    current.beatsUnanswered().set(0);
                }
            });
        }
    }

    /** Stops dialling for good. The future completes when the connection has closed. */
    public CompletableFuture<?> close() {
        synchronized (this) {
            closed = true;
        }
        dropCurrent();
        return lastClose;
    }

    /** Waits briefly for connections to close. Lettuce warns of each that is still closing when its client shuts down. */
    public static void awaitClosed(List<? extends CompletableFuture<?>> closing) {
        CompletableFuture.allOf(closing.toArray(CompletableFuture<?>[]::new))
                .handle((done, error) -> true)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join();
    }
}
