package dev.latchkey.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.server.http.Connection.State;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Holds all connections to the {@link Limits}. When there are too many, those that have waited longest are cut, and not
 * the newcomer: slow callers would otherwise keep the others out by filling every place.
 */
final class Connections implements AutoCloseable {
    private static final long TICK_MILLIS = 200;

    /** One in this many is cut at once, so that a flood does not cause a sort for each connection. */
    private static final int EVICTED_SHARE = 32;

    private final Limits limits;
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private final AtomicInteger waiting = new AtomicInteger();
    private final Map<Role, AtomicLong> takenBytes = new ConcurrentHashMap<>();
    private final ScheduledExecutorService clock =
            Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("latchkey-time-limit-"));

    Connections(Limits limits) {
        this.limits = limits;
        var unused = clock.scheduleWithFixedDelay(this::cutOverdue, TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
    }

    Limits limits() {
        return limits;
    }

    /** Tomcat accepts no more at the limit, so one place is kept free. */
    Connection accept(SocketChannel socket) {
        if (open.size() + 1 >= limits.connections()) {
            evictOldest(Set.of(State.IDLE, State.WAITING), limits.connections());
        }
        Connection connection = new Connection(socket, this);
        open.add(connection);
        return connection;
    }

    void limitUnfinished() {
        if (waiting.get() > limits.unfinished()) {
            synchronized (this) {
                if (waiting.get() > limits.unfinished()) {
                    evictOldest(Set.of(State.WAITING), limits.unfinished());
                }
            }
        }
    }

    void moved(Connection connection, State from, State to) {
        waiting.addAndGet((to == State.WAITING ? 1 : 0) - (from == State.WAITING ? 1 : 0));
        if (to == State.CLOSED) {
            open.remove(connection);
        }
    }

    /** The last taker may pass the limit, or an answer that is larger than it could never be sent. */
    boolean take(Role role, long bytes) {
        long limit = limits.bufferBytes();
        return takenBy(role).getAndUpdate(taken -> taken < limit ? taken + bytes : taken) < limit;
    }

    void giveBack(Role role, long bytes) {
        takenBy(role).addAndGet(-bytes);
    }

    private AtomicLong takenBy(Role role) {
        return takenBytes.computeIfAbsent(role, first -> new AtomicLong());
    }

    private void evictOldest(Set<State> states, long limit) {
        long nowNanos = System.nanoTime();
        open.stream()
                .filter(connection -> states.contains(connection.state()))
                .map(connection -> Map.entry(connection, connection.sinceNanos() - nowNanos))
                .sorted(Map.Entry.comparingByValue())
                .limit(Math.max(1, limit / EVICTED_SHARE))
                .forEach(oldest -> oldest.getKey().evict());
    }

    private void cutOverdue() {
        open.stream().filter(Connection::isOverdue).forEach(Connection::cut);
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }
}
