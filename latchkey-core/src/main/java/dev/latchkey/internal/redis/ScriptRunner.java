package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Spinner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs scripts, each within one timeout, over a connection of its own to each primary. Work that must not queue behind
 * other work, such as renewal, gets a session to itself.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Links dial and close in the background.
public final class ScriptRunner {
    private static final long MIN_RETRY_NANOS = MILLISECONDS.toNanos(20);
    private static final long RETRY_NANOS_PER_CALL = MICROSECONDS.toNanos(50);

    final Topology topology;
    final Scheduler scheduler;

    /** What last made a call try again, until a call next succeeds. */
    volatile @Nullable Failure obstacle;

    private final Dial dial;
    private final Duration timeout;
    private final Spinner spinner = new Spinner();
    private final Map<Server, Route> routes = new ConcurrentHashMap<>();
    private final Set<RetryingCall> unfinished = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    interface Dial {
        CompletableFuture<Wire> open(Server server, Duration timeout);
    }

    ScriptRunner(Dial dial, Topology topology, Scheduler scheduler, Duration timeout) {
        this.dial = dial;
        this.topology = topology;
        this.scheduler = scheduler;
        this.timeout = timeout;
    }

    /** Returns the time that one call may take, resends included. */
    public Duration timeout() {
        return timeout;
    }

    /** Returns whether keys of different slots may be on different servers, and so be lost apart. */
    public boolean isSharded() {
        return topology.sharding().kind() != Sharding.Kind.NONE;
    }

    /** Returns the lane of a request whose keys are in this slot, and start with this one. */
    public Lane laneOf(int slot, byte[] firstKey) {
        return topology.sharding().laneOf(slot, firstKey);
    }

    /** Returns why calls are not getting through, if that is known. */
    public Optional<Failure> obstacle() {
        return Optional.ofNullable(obstacle);
    }

    /** Sends the call and returns at once. */
    public void run(Call call, Receiver receiver) {
        run(call, timeout.toNanos(), receiver);
    }

    /** As {@link #run(Call, Receiver)}, for a call that has only part of a timeout left. */
    public void run(Call call, long timeLeftNanos, Receiver receiver) {
        RetryingCall exchange = new RetryingCall(this, call, receiver);
        unfinished.add(exchange);
        if (closed) {
            exchange.fail(Failure.CLOSED);
        } else {
            exchange.start(timeLeftNanos);
        }
    }

    /** Sends the call and waits for its reply. An interrupt does not end the wait, and stays set. */
    public Reply await(Call call) {
        return await(call, Failure::toException);
    }

    /** As {@link #await(Call)}, choosing the exception for a failure. */
    public Reply await(Call call, Function<Failure, RuntimeException> toException) {
        return await(call, timeout.toNanos(), toException);
    }

    /** As {@link #await(Call, Function)}, for a call that has only part of a timeout left. */
    public Reply await(Call call, long timeLeftNanos, Function<Failure, RuntimeException> toException) {
        return replyOf(start(call, timeLeftNanos), toException);
    }

    /** As {@link #await(Call)}, sending all the calls before it waits for any. */
    public List<Reply> awaitAll(List<Call> calls) {
        List<CompletableFuture<Object>> ends =
                calls.stream().map(call -> start(call, timeout.toNanos())).toList();
        return ends.stream().map(end -> replyOf(end, Failure::toException)).toList();
    }

    private CompletableFuture<Object> start(Call call, long timeLeftNanos) {
        CompletableFuture<Object> end = new CompletableFuture<>();
        run(call, timeLeftNanos, Receiver.of(end::complete, end::complete));
        return end;
    }

    private Reply replyOf(CompletableFuture<Object> end, Function<Failure, RuntimeException> toException) {
        Object result = spinner.join(end);
        if (result instanceof Failure failure) {
            throw toException.apply(failure);
        }
        return (Reply) result;
    }

    /** Returns the pause before a resend. It grows with the backlog, so a dead shard's calls cannot swamp the timer. */
    long retryNanos() {
        return Math.max(MIN_RETRY_NANOS, unfinished.size() * RETRY_NANOS_PER_CALL);
    }

    void forget(RetryingCall exchange) {
        unfinished.remove(exchange);
    }

    Route routeTo(Server server) {
        Route route = routes.get(server);
        if (route != null) {
            return route;
        }
        Route made = new Route(
                server,
                ReconnectingConnection.pinging(
                        patience -> dial.open(server, patience),
                        Wire::connection,
                        scheduler,
                        timeout,
                        topology::suspect));
        Route raced = routes.putIfAbsent(server, made);
        if (raced != null) {
            return raced;
        }
        if (closed) {
            made.link.shut();
        } else {
            made.link.start();
        }
        return made;
    }

    /** Connects to new primaries. Hanging up on former ones makes their unanswered calls go to the successors. */
    void follow() {
        Set<Server> primaries = topology.primaries();
        for (Route route : List.copyOf(routes.values())) {
            if (!primaries.contains(route.server) && routes.remove(route.server, route)) {
                route.link.shut();
            }
        }
        primaries.forEach(this::routeTo);
    }

    /** Leaves whatever had this incarnation's address before it, so that unanswered calls are sent again. */
    void leaveFor(Incarnation successor) {
        Route route = routes.get(successor.server);
        if (route != null) {
            route.link.leaveIf(wire -> !wire.incarnation().equals(successor));
        }
    }

    /** Fails the calls in progress and all later ones. The future completes when the connections have closed. */
    CompletableFuture<?> shut() {
        closed = true;
        unfinished.forEach(exchange -> exchange.fail(Failure.CLOSED));
        List<CompletableFuture<?>> closing = new ArrayList<>();
        routes.values().forEach(route -> closing.add(route.link.shut()));
        return CompletableFuture.allOf(closing.toArray(CompletableFuture<?>[]::new));
    }
}
