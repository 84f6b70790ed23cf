package dev.latchkey.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.groupingBy;

import dev.latchkey.server.http.Connection.State;
import java.nio.channels.SocketChannel;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Holds all connections to the {@link Limits}. When there are too many, those that have waited longest are cut, and not
 * the newcomer: slow callers would otherwise keep the others out by filling every place. Only the role with the
 * most of them loses any, so a flood without a token ends its own connections and not a storefront's or an operator's.
 */
final class Connections implements AutoCloseable, ApplicationListener<ContextClosedEvent> {
    private static final long TICK_MILLIS = 200;

    /** One in this many is cut at once, so that a flood does not cause a sort for each connection. */
    private static final int EVICTED_SHARE = 32;

    private final Limits limits;
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private final AtomicInteger waiting = new AtomicInteger();
    private final Map<Role, AtomicLong> takenBytes = new ConcurrentHashMap<>();
    private final ScheduledExecutorService clock =
            Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("latchkey-time-limit-"));
    private volatile boolean stopping;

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
        List<Connection> ofOneRole = open.stream()
                .filter(connection -> states.contains(connection.state()))
                .collect(groupingBy(Connection::role))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
        ofOneRole.stream()
                .map(connection -> Map.entry(connection, connection.sinceNanos() - nowNanos))
                .sorted(Map.Entry.comparingByValue())
                .limit(Math.max(1, limit / EVICTED_SHARE))
                .forEach(oldest -> oldest.getKey().evict());
    }

    private void cutOverdue() {
        for (Connection connection : open) {
            connection.cutIfOverdue();
            if (stopping && connection.role() == Role.ANYONE && connection.state() == State.WAITING) {
                connection.evict();
            }
        }
    }

    /** Stopping waits for unfinished requests, and a caller without a token must not be able to prolong it. */
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        stopping = true;
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }
}
