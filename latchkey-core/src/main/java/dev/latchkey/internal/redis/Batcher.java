package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Packs concurrent requests into shared script calls.
 *
 * <p>Requests that can share a call form a lane, such as a sale or a slot. Lanes do not wait for each other, and exist
 * only while they have work. Each has at most {@link #CALLS_IN_FLIGHT} calls out. What arrives meanwhile forms the next,
 * so a lone request waits for no timer and batches grow with the load. Requests leave in the order they were added, and
 * a request's timeout counts from then. If Redis rejects a whole call, its requests are sent again one by one, so that a
 * bad one does not fail the others.
 *
 * <p>{@link #add} and {@link #flushSoon} only queue, and may be called under a lock. {@link #flush} can run
 * receivers, so it must never be called under a lock.
 *
 * @param <K> what names a lane
 */
public final class Batcher<K extends BatchKey> {
    private static final Logger LOG = LoggerFactory.getLogger(Batcher.class);
    private static final int CALLS_IN_FLIGHT = 2;

    private final ScriptRunner runner;
    private final Function<K, Call> emptyCall;
    private final int maxWeight;
    private final boolean sendsAhead;
    private final ObjIntConsumer<K> onSend;

    private final AtomicBoolean flushDue = new AtomicBoolean();
    private final Map<K, LaneState> lanes = new HashMap<>();
    private final List<CompletableFuture<Boolean>> awaitingIdle = new ArrayList<>();

    /** One caller's part of a call. It reads exactly its own values from the reply. */
    public interface Request extends Receiver {
        /** Appends this request's keys and arguments. */
        void writeTo(Call call);

        /** Returns the work that this request costs Redis, in the unit of the batcher's limit. */
        default int weight() {
            return 1;
        }
    }

    private record Queued(Request request, long addedNanos) {}

    private static final class LaneState {
        final Queue<Queued> queue = new ArrayDeque<>();
        int inFlight;

        /** Calls that still keep the lane, since their receivers may add requests, but no longer count to its limit. */
        int answered;

        /** One thread sends at a time, which keeps calls in order and keeps instant failures from recursing. */
        boolean hasSender;
    }

    /** Creates a batcher whose calls weigh at most {@code maxWeight}, unless one request alone weighs more. */
    public Batcher(ScriptRunner runner, Function<K, Call> emptyCall, int maxWeight) {
        this(runner, emptyCall, maxWeight, false, (lane, requests) -> {});
    }

    /**
     * Creates a batcher that also reports how many requests each call carries.
     *
     * @param sendsAhead whether the next call leaves before a reply's callers are woken. That keeps Redis busy but makes
     *     batches smaller, so it pays only where the requests cost Redis more than the call does
     */
    public Batcher(
            ScriptRunner runner,
            Function<K, Call> emptyCall,
            int maxWeight,
            boolean sendsAhead,
            ObjIntConsumer<K> onSend) {
        this.sendsAhead = sendsAhead;
        this.onSend = onSend;
        this.runner = runner;
        this.emptyCall = emptyCall;
        this.maxWeight = maxWeight;
    }

    /** Queues a request, which leaves with its lane's next flush or reply. */
    public synchronized void add(K lane, Request request) {
        lanes.computeIfAbsent(lane, unused -> new LaneState())
                .queue
                .add(new Queued(request, runner.scheduler().nowNanos()));
        if (lane.isProvisional()) {
            flushSoon(); // If discovery ends first, the caller will flush another lane than this one.
        }
    }

    /** Sends what is queued in this lane, as far as the limit on calls in flight allows. */
    public void flush(K lane) {
        for (List<Queued> batch = nextBatch(lane, false); !batch.isEmpty(); batch = nextBatch(lane, true)) {
            send(lane, batch, false);
        }
    }

    /** Flushes every lane once the timer has dealt with all that is due now, so that what it adds shares calls. */
    public void flushSoon() {
        if (flushDue.compareAndSet(false, true)) {
            runner.scheduler().after(0, this::flushAll);
        }
    }

    private void flushAll() {
        flushDue.set(false);
        List<K> all;
        synchronized (this) {
            all = List.copyOf(lanes.keySet());
        }
        all.forEach(this::flush);
    }

    /** Waits until no request is queued or unanswered, for the timeout of one call at most. */
    public void awaitIdle() {
        idle().completeOnTimeout(false, runner.timeout().toNanos(), NANOSECONDS).join();
    }

    /** Returns a future that completes, under this batcher's monitor, when no request is queued or unanswered. */
    public synchronized CompletableFuture<Boolean> idle() {
        CompletableFuture<Boolean> idle = new CompletableFuture<>();
        if (lanes.isEmpty()) {
            idle.complete(true);
        } else {
            awaitingIdle.add(idle);
        }
        return idle;
    }

    private synchronized List<Queued> nextBatch(K key, boolean isSender) {
        LaneState lane = lanes.get(key);
        if (lane == null || (lane.hasSender && !isSender)) {
            return List.of();
        }
        lane.hasSender = lane.inFlight - lane.answered < CALLS_IN_FLIGHT && !lane.queue.isEmpty();
        if (lane.hasSender) {
            lane.inFlight++;
            return take(lane.queue);
        }
        if (lane.inFlight == 0) {
            lanes.remove(key);
            if (lanes.isEmpty()) {
                awaitingIdle.forEach(idle -> idle.complete(true));
                awaitingIdle.clear();
            }
        }
        return List.of();
    }

    private List<Queued> take(Queue<Queued> queue) {
        Queued first = queue.remove();
        List<Queued> batch = new ArrayList<>();
        batch.add(first);
        // A batch has its oldest request's deadline, so much younger requests wait for the next.
        long latestNanos = first.addedNanos() + runner.timeout().toNanos() / 4;
        int weight = first.request().weight();
        for (Queued next = queue.peek(); next != null && next.addedNanos() <= latestNanos; next = queue.peek()) {
            weight += next.request().weight();
            if (weight > maxWeight) {
                break;
            }
            batch.add(queue.remove());
        }
        return batch;
    }

    private long leftNanos(List<Queued> batch) {
        return batch.get(0).addedNanos()
                + runner.timeout().toNanos()
                - runner.scheduler().nowNanos();
    }

    /** The flag says whether this request was sent before in a larger batch, which was rejected but may have run. */
    private void send(K lane, List<Queued> batch, boolean sentBefore) {
        Call call = emptyCall.apply(lane);
        for (Queued queued : batch) {
            queued.request().writeTo(call);
        }
        onSend.accept(lane, batch.size());
        runner.run(call, leftNanos(batch), new Receiver() {
            @Override
            public void replied(Reply reply) {
                Reply marked = sentBefore ? reply.asResent() : reply;
                deliver(lane, batch, request -> request.replied(marked));
            }

            @Override
            public void failed(Failure failure) {
                if (failure.kind() == Failure.Kind.REJECTED && batch.size() > 1 && leftNanos(batch) > 0) {
                    count(lane, batch.size() - 1, 0);
                    batch.forEach(queued -> send(lane, List.of(queued), failure.mayHaveRun()));
                } else {
                    Failure marked = failure.afterUnansweredCopy(sentBefore);
                    deliver(lane, batch, request -> request.failed(marked));
                }
            }
        });
    }

    private void deliver(K lane, List<Queued> batch, Consumer<Request> end) {
        if (sendsAhead) {
            count(lane, 0, 1);
            flush(lane);
        }
        for (Queued queued : batch) {
            try {
                end.accept(queued.request());
            } catch (RuntimeException e) {
                LOG.error("A reply could not be delivered. This is a bug in Latchkey; please report it.", e);
            }
        }
        count(lane, -1, sendsAhead ? -1 : 0);
        flush(lane);
        if (lane.isProvisional()) {
            flushSoon(); // What the receivers have added may be in another lane by now.
        }
    }

    private synchronized void count(K key, int inFlight, int answered) {
        LaneState lane = Objects.requireNonNull(lanes.get(key));
        lane.inFlight += inFlight;
        lane.answered += answered;
    }
}
