package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets the calls on one socket share a {@code WAIT}, which speaks only for its own socket.
 *
 * <p>A call joins once its reply is in, so every {@code WAIT} sent from then on comes after its writes. One is out at a
 * time, and those who join meanwhile share the next. A {@code WAIT} blocks its socket, so each is given only part of the
 * timeout and is repeated for the calls that still have time, which lets reads, releases and heartbeats through.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callback tells every call.
final class Acknowledger {
    private static final int WAITS_PER_TIMEOUT = 4;
    private static final long CONFIRMATION_POLL_NANOS = MILLISECONDS.toNanos(20);

    private final Wire wire;
    private final ReplicaPolicy policy;
    private final Scheduler scheduler;
    private final Duration timeout;

    private List<Pending> next = new ArrayList<>();
    private boolean waiting;

    /** A call that has its reply and needs the replicas. */
    interface Pending {
        void acknowledged();

        /** Returns whether to go on waiting. */
        boolean heldUpBy(Failure setback);

        /** The server refuses {@code WAIT}, and the policy cannot do without. */
        void refused(ErrorReply errorReply);

        /** The socket closed, or the server is no longer a primary. */
        void broken();
    }

    Acknowledger(Wire wire, Scheduler scheduler, Duration timeout) {
        this.wire = wire;
        this.policy = wire.incarnation().replicas;
        this.scheduler = scheduler;
        this.timeout = timeout;
    }

    boolean serves(Wire other) {
        return wire.equals(other);
    }

    void add(Pending pending) {
        synchronized (this) {
            next.add(pending);
            if (waiting) {
                return;
            }
            waiting = true;
        }
        proceed(List.of());
    }

    private void proceed(List<Pending> stillWaiting) {
        for (List<Pending> covered = take(stillWaiting); !covered.isEmpty(); covered = take(List.of())) {
            int wanted = policy.required();
            if (wanted > 0) {
                sendWait(covered, wanted);
                return;
            } else if (!wire.connection().isOpen()) {
                covered.forEach(Pending::broken);
            } else if (!settle(covered, 0)) {
                return;
            }
        }
    }

    /** Lets the calls count and returns true, or else arranges to look at them again. */
    private boolean settle(List<Pending> covered, long acknowledging) {
        if (policy.mayCount(acknowledging)) {
            covered.forEach(Pending::acknowledged);
            return true;
        }
        List<Pending> left = holdUp(
                covered,
                "Not all replicas of " + wire.incarnation().server + " answer, and no majority of the Sentinels or of"
                        + " the cluster's primaries confirms it as the primary. It may be cut off.");
        scheduler.after(CONFIRMATION_POLL_NANOS, () -> proceed(left));
        return false;
    }

    private synchronized List<Pending> take(List<Pending> stillWaiting) {
        List<Pending> covered = next;
        covered.addAll(stillWaiting);
        next = new ArrayList<>();
        waiting = !covered.isEmpty();
        return covered;
    }

    private void sendWait(List<Pending> covered, int wanted) {
        long sentNanos = scheduler.nowNanos();
        long millis = Math.min(Math.max(1, timeout.toMillis() / WAITS_PER_TIMEOUT), policy.patienceMillis());
        wire.connection().async().waitForReplication(wanted, millis).whenComplete((count, error) -> {
            if (error != null) {
                proceed(failed(covered, ErrorTranslator.errorReply(error)));
            } else if (policy.isEnough(wanted, count, sentNanos)) {
                if (settle(covered, count)) {
                    proceed(List.of());
                }
            } else {
                proceed(holdUp(
                        covered,
                        "Only " + count + " of the " + wanted + " required replicas of " + wire.incarnation().server
                                + " acknowledged within " + Require.spell(timeout)
                                + ". Check that they are running and attached."));
            }
        });
    }

    /** Returns the calls that go on. */
    private List<Pending> failed(List<Pending> covered, @Nullable ErrorReply errorReply) {
        if (errorReply == null || !errorReply.deniesCommand()) {
            covered.forEach(Pending::broken);
        } else if (policy.worksWithoutWait()) {
            return covered;
        } else {
            covered.forEach(pending -> pending.refused(errorReply));
        }
        return List.of();
    }

    private static List<Pending> holdUp(List<Pending> covered, String reason) {
        Failure setback = Failure.unavailable(reason);
        return covered.stream().filter(pending -> pending.heldUpBy(setback)).toList();
    }
}
