package dev.latchkey.server.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.groupingBy;

import dev.latchkey.server.http.ClientConnection.State;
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
 * Enforces the {@link Limits} on all connections. When there are too many, it cuts those that have waited longest and
 * admits the new one, since slow callers could otherwise keep everyone else out. It cuts only in the role that has the
 * most connections, so a flood without a token does not end a storefront's or an operator's.
 *
 * <p>Tomcat's threads accept connections and report their changes of state; one timer thread cuts those that are
 * overdue. The counts are atomic. This object's lock only keeps two threads from evicting for the same excess, and is
 * always taken before a connection's.
 */
final class ConnectionLimiter
        implements ClientConnection.Owner, AutoCloseable, ApplicationListener<ContextClosedEvent> {
    private static final long TICK_MILLIS = 200;

    /** One in this many is cut at once, so that a flood does not cause a sort for each connection. */
    private static final int EVICTED_SHARE = 32;

    private final Limits limits;
    private final Set<ClientConnection> open = ConcurrentHashMap.newKeySet();
    private final AtomicInteger waiting = new AtomicInteger();
    private final Map<Role, AtomicLong> reservedBytes = new ConcurrentHashMap<>();
    private final ScheduledExecutorService clock =
            Executors.newSingleThreadScheduledExecutor(new CustomizableThreadFactory("latchkey-time-limit-"));
    private volatile boolean stopping;

    ConnectionLimiter(Limits limits) {
        this.limits = limits;
        var unused = clock.scheduleWithFixedDelay(this::cutOverdue, TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
    }

    @Override
    public Limits limits() {
        return limits;
    }

    /** Tomcat stops accepting at the limit, so this evicts just before it is reached. */
    ClientConnection accept(SocketChannel socket) {
        if (open.size() + 1 >= limits.connections()) {
            evictOldest(Set.of(State.IDLE, State.WAITING, State.QUEUED), limits.connections());
        }
        ClientConnection connection = new ClientConnection(socket, this);
        open.add(connection);
        return connection;
    }

    @Override
    public void limitUnfinished() {
        if (waiting.get() > limits.unfinished()) {
            synchronized (this) {
                if (waiting.get() > limits.unfinished()) {
                    evictOldest(Set.of(State.WAITING), limits.unfinished());
                }
            }
        }
    }

    @Override
    public void stateChanged(ClientConnection connection, State from, State to) {
        waiting.addAndGet((to == State.WAITING ? 1 : 0) - (from == State.WAITING ? 1 : 0));
        if (to == State.CLOSED) {
            open.remove(connection);
        }
    }

    /** The last reservation may exceed the limit; otherwise an answer larger than the limit could never be sent. */
    @Override
    public boolean reserveMemory(Role role, long bytes) {
        long limit = limits.bufferBytes();
        return reservedBy(role).getAndUpdate(reserved -> reserved < limit ? reserved + bytes : reserved) < limit;
    }

    @Override
    public void releaseMemory(Role role, long bytes) {
        reservedBy(role).addAndGet(-bytes);
    }

    private AtomicLong reservedBy(Role role) {
        return reservedBytes.computeIfAbsent(role, first -> new AtomicLong());
    }

    private void evictOldest(Set<State> states, long limit) {
        long nowNanos = System.nanoTime();
        List<ClientConnection> ofOneRole = open.stream()
                .filter(connection -> states.contains(connection.state()))
                .collect(groupingBy(ClientConnection::role))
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
        for (ClientConnection connection : open) {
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
