package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Spinner;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs scripts, each within one timeout, over a connection of its own to each primary. Work that must not queue behind
 * other work, such as renewal, gets a runner to itself. Each call is a {@link RetryingCall}. Safe for many threads.
 */
public final class ScriptRunner {
    private static final long MIN_RETRY_NANOS = MILLISECONDS.toNanos(20);
    private static final long RETRY_NANOS_PER_CALL = MICROSECONDS.toNanos(50);

    private final Routes routes;
    private final Duration timeout;
    private final Spinner spinner = new Spinner();
    private final Set<RetryingCall> unfinished = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** What last made a call try again, until a call next succeeds. */
    private volatile @Nullable Failure obstacle;

    private final RetryingCall.Owner owner = new RetryingCall.Owner() {
        /** The delay grows with the backlog, so that the calls to a dead shard cannot swamp the timer. */
        @Override
        public long retryDelayNanos() {
            return Math.max(MIN_RETRY_NANOS, unfinished.size() * RETRY_NANOS_PER_CALL);
        }

        @Override
        public void heldUp(Failure setback) {
            obstacle = setback;
        }

        @Override
        public void ended(RetryingCall call, boolean succeeded) {
            unfinished.remove(call);
            if (succeeded) {
                obstacle = null;
            }
        }
    };

    /** Creates a runner that owns these connections, and has their timeout. */
    public ScriptRunner(Routes routes) {
        this.routes = routes;
        this.timeout = routes.timeout();
    }

    /** Returns the connections, for the code that follows the primaries and for commands that are not scripts. */
    public Routes routes() {
        return routes;
    }

    /** Returns the clock by which calls time out. */
    public Scheduler scheduler() {
        return routes.scheduler();
    }

    /** Returns the time that one call may take, resends included. */
    public Duration timeout() {
        return timeout;
    }

    /** Returns whether keys of different slots may be on different servers, and so be lost apart. */
    public boolean isSharded() {
        return routes.router().sharding().kind() != Sharding.Kind.NONE;
    }

    /** Returns the lane of a request whose keys are in this slot, and start with this one. */
    public Lane laneOf(int slot, byte[] firstKey) {
        return routes.router().sharding().laneOf(slot, firstKey);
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
        RetryingCall running = new RetryingCall(call, receiver, routes, owner);
        unfinished.add(running);
        if (closed) {
            running.fail(Failure.CLOSED);
        } else {
            running.start(timeLeftNanos);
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

    /** Fails the calls in progress and all later ones. The future completes when the connections have closed. */
    public CompletableFuture<?> close() {
        closed = true;
        unfinished.forEach(call -> call.fail(Failure.CLOSED));
        return routes.close();
    }
}
