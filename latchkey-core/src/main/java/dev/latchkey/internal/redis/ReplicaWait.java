package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lets the calls on one socket share a {@code WAIT}, which covers only the writes of its own socket.
 *
 * <p>Redis answers a socket's commands in order, and their callbacks run in that order. A call joins once its reply is in, so
 * the next {@code WAIT} to be answered came after its writes, even if it was already out. One is out at a time. A {@code WAIT} blocks its socket, so each is given only part of the
 * timeout and is repeated for the calls that still have time, which lets reads, releases and heartbeats through.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callback tells every call.
final class ReplicaWait {
    private static final int WAITS_PER_TIMEOUT = 4;
    private static final long CONFIRMATION_POLL_NANOS = MILLISECONDS.toNanos(20);

    private final ExaminedConnection open;
    private final ReplicaPolicy policy;
    private final Scheduler scheduler;
    private final Duration timeout;

    private final List<Pending> next = new ArrayList<>();
    private boolean isAnticipated;
    private boolean waiting;

    /** A {@code WAIT} starts only once the calls ahead of it have run, so their time is not the replicas' silence. */
    private volatile long lastReplyNanos = Long.MIN_VALUE;

    /** A call that has its reply and needs the replicas. */
    interface Pending {
        /** Enough replicas have the call's writes. */
        void acknowledged();

        /** Learns why it is still waiting, and returns whether to go on. */
        boolean heldUpBy(Failure setback);

        /** The server refuses {@code WAIT}, and the policy cannot do without. */
        void refused(ErrorReply errorReply);

        /** The socket closed, or the server is no longer a primary. */
        void broken();
    }

    ReplicaWait(ExaminedConnection open, Scheduler scheduler, Duration timeout) {
        this.open = open;
        this.policy = open.incarnation().replicas();
        this.scheduler = scheduler;
        this.timeout = timeout;
    }

    boolean serves(ExaminedConnection other) {
        return open.equals(other);
    }

    /** Has a {@code WAIT} follow a call that has just left, without waiting for its reply. That saves a round trip. */
    void anticipate() {
        if (policy.required() > 0 && want(List.of())) {
            proceed(List.of());
        }
    }

    /** Must be called from the callback of the call's reply. */
    void add(Pending pending) {
        lastReplyNanos = scheduler.nowNanos();
        if (want(List.of(pending))) {
            proceed(List.of());
        }
    }

    /** Returns whether the caller must send the {@code WAIT}, since none is out. */
    private synchronized boolean want(List<Pending> calls) {
        next.addAll(calls);
        isAnticipated |= calls.isEmpty();
        boolean wasWaiting = waiting;
        waiting = true;
        return !wasWaiting;
    }

    private void proceed(List<Pending> stillWaiting) {
        for (List<Pending> earlier = stillWaiting; goesOn(earlier); earlier = List.of()) {
            List<Pending> calls = withThoseSince(earlier);
            int wanted = policy.required();
            if (wanted > 0) {
                sendWait(calls, wanted);
                return;
            } else if (!open.connection().isOpen()) {
                calls.forEach(Pending::broken);
            } else if (!settle(calls, 0)) {
                return;
            }
        }
    }

    /** Reports the calls as acknowledged and returns true, or else checks again after a delay and returns false. */
    private boolean settle(List<Pending> calls, long acknowledging) {
        if (policy.mayCount(acknowledging)) {
            calls.forEach(Pending::acknowledged);
            return true;
        }
        List<Pending> left = holdUp(
                calls,
                "Not all replicas of " + open.incarnation().server() + " answer, and no majority of the Sentinels or of"
                        + " the cluster's primaries confirms it as the primary. It may be cut off.");
        scheduler.after(CONFIRMATION_POLL_NANOS, () -> proceed(left));
        return false;
    }

    private synchronized boolean goesOn(List<Pending> stillWaiting) {
        waiting = isAnticipated || !next.isEmpty() || !stillWaiting.isEmpty();
        isAnticipated = false;
        return waiting;
    }

    private synchronized List<Pending> withThoseSince(List<Pending> earlier) {
        List<Pending> calls = new ArrayList<>(earlier);
        calls.addAll(next);
        next.clear();
        return calls;
    }

    private void sendWait(List<Pending> earlier, int wanted) {
        long sentNanos = scheduler.nowNanos();
        long millis = Math.min(Math.max(1, timeout.toMillis() / WAITS_PER_TIMEOUT), policy.maxWaitMillis());
        CompletableFuture<List<Object>> answer = new CompletableFuture<>();
        answer.whenComplete((reply, error) -> {
            List<Pending> calls = withThoseSince(earlier);
            if (error != null) {
                proceed(failed(calls, ErrorReply.of(error)));
                return;
            }
            long count = (Long) reply.get(0);
            if (policy.isEnough(wanted, count, Math.max(sentNanos, lastReplyNanos))) {
                if (settle(calls, count)) {
                    proceed(List.of());
                }
            } else {
                proceed(holdUp(
                        calls,
                        "Only " + count + " of the " + wanted + " required replicas of "
                                + open.incarnation().server()
                                + " acknowledged within " + Require.spell(timeout)
                                + ". Check that they are running and attached."));
            }
        });
        open.connection().send(Command.of(Command.Name.WAIT, wanted, millis), answer);
    }

    /** Handles a {@code WAIT} that failed, and returns the calls that go on waiting. */
    private List<Pending> failed(List<Pending> calls, @Nullable ErrorReply errorReply) {
        if (errorReply == null || !errorReply.deniesCommand()) {
            calls.forEach(Pending::broken);
        } else if (policy.worksWithoutWait()) {
            return calls;
        } else {
            calls.forEach(pending -> pending.refused(errorReply));
        }
        return List.of();
    }

    private static List<Pending> holdUp(List<Pending> calls, String reason) {
        Failure setback = Failure.unavailable(reason);
        return calls.stream().filter(pending -> pending.heldUpBy(setback)).toList();
    }
}
