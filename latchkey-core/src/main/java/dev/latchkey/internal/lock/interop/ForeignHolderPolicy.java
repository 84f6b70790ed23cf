package dev.latchkey.internal.lock.interop;

import static dev.latchkey.internal.threads.Scheduler.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.ClaimPacing;
import org.jspecify.annotations.Nullable;

/**
 * Shares a busy lock with rivals that stand in no queue: other programs, and other clients of a quorum. Not thread-safe.
 *
 * <p><b>Letting them in.</b> They can only poll, and a busy client takes the key back in the very script that frees it, so they
 * would never find it free. Nothing shows that they are there until one wins. So a long run of grants is broken by a short
 * pause, and once such a rival has been seen, runs and pauses are about equal. Clients in the queue would fill each other's
 * pauses, so the first in it also pauses when it is woken, which holds back those behind it. A client that has just won the
 * lock from another program keeps it for a while before it starts to pause.
 *
 * <p><b>Getting in.</b> A program that keeps retaking the key leaves it free for only one of its round trips, which a poll at
 * any fixed rate misses more often the faster the machines are. So the first retake starts fast polling, and the next starts a
 * burst, in which each refusal is answered with a claim at once. Bursts are short and have rests between them, because one long
 * hold that is often renewed looks the same.
 */
public final class ForeignHolderPolicy implements ClaimPacing {
    // Letting them in
    private static final long LONG_RUN_NANOS = MILLISECONDS.toNanos(200);
    private static final long SHORT_PAUSE_NANOS = MILLISECONDS.toNanos(4);
    private static final long SHARED_RUN_NANOS = MILLISECONDS.toNanos(10);
    private static final long SHARED_PAUSE_NANOS = MILLISECONDS.toNanos(15);
    private static final long OWN_TURN_NANOS = MILLISECONDS.toNanos(50);
    private static final long MEMORY_NANOS = SECONDS.toNanos(10);

    // Getting in
    private static final long FAST_POLLING_NANOS = MILLISECONDS.toNanos(250);
    private static final int SPEED_UP = 15;
    private static final long BURST_NANOS = MILLISECONDS.toNanos(250);
    private static final long REST_NANOS = MILLISECONDS.toNanos(750);

    private long runStartNanos = NEVER;
    private long releasedNanos;
    private long resumeNanos;
    private long shareFromNanos;
    private long shareUntilNanos;
    private boolean foreign;

    private long fastUntilNanos;
    private long burstUntilNanos;
    private long restUntilNanos;
    private Claim.@Nullable Refused lastRefusal;
    private long lastRefusalNanos;

    @Override
    public void granted(long sentNanos) {
        boolean rested = sentNanos - releasedNanos >= SHARED_PAUSE_NANOS;
        runStartNanos = rested ? sentNanos : Math.min(runStartNanos, sentNanos);
        resetFastPolling();
    }

    @Override
    public long refused(Claim.Refused refusal, long nowNanos) {
        runStartNanos = NEVER;
        if (refusal.rival() != Claim.Rival.QUEUED) {
            foreign = refusal.rival() == Claim.Rival.FOREIGN;
            shareFromNanos = foreign ? nowNanos + OWN_TURN_NANOS : nowNanos;
            shareUntilNanos = nowNanos + MEMORY_NANOS;
        }
        if (refusal.rival() != Claim.Rival.FOREIGN) {
            resetFastPolling();
            return refusal.retryNanos();
        }
        return refusedByAnotherProgram(refusal, nowNanos);
    }

    @Override
    public void released(long nowNanos) {
        releasedNanos = nowNanos;
        resumeNanos = nowNanos;
        boolean sharing = isSharing(nowNanos);
        if (nowNanos - runStartNanos >= (sharing ? SHARED_RUN_NANOS : LONG_RUN_NANOS)) {
            runStartNanos = NEVER;
            resumeNanos += sharing ? SHARED_PAUSE_NANOS : SHORT_PAUSE_NANOS;
        }
    }

    @Override
    public long resumeNanos() {
        return resumeNanos;
    }

    @Override
    public long pauseWhenWokenNanos(long nowNanos) {
        return isSharing(nowNanos) ? SHARED_PAUSE_NANOS : 0;
    }

    /** Returns whether another program has held the lock lately. */
    boolean knowsOfAnotherProgram(long nowNanos) {
        return foreign && nowNanos < shareUntilNanos;
    }

    private boolean isSharing(long nowNanos) {
        return shareFromNanos <= nowNanos && nowNanos < shareUntilNanos;
    }

    private long refusedByAnotherProgram(Claim.Refused refusal, long nowNanos) {
        if (wasRetaken(refusal, nowNanos)) {
            if (nowNanos < fastUntilNanos && nowNanos >= restUntilNanos) {
                burstUntilNanos = nowNanos + BURST_NANOS;
                restUntilNanos = burstUntilNanos + REST_NANOS;
            }
            fastUntilNanos = nowNanos + FAST_POLLING_NANOS;
        }
        lastRefusal = refusal;
        lastRefusalNanos = nowNanos;
        if (nowNanos < burstUntilNanos) {
            return 0;
        }
        return nowNanos < fastUntilNanos ? refusal.retryNanos() / SPEED_UP : refusal.retryNanos();
    }

    /** It takes two refusals to start again, and the normal delay between them lets the other program have the lock. */
    private void resetFastPolling() {
        lastRefusal = null;
        fastUntilNanos = 0;
        burstUntilNanos = 0;
        restUntilNanos = 0;
    }

    /** A holder may take the key again under the same name. That shows in a TTL that has fallen by less than time has passed. */
    private boolean wasRetaken(Claim.Refused refusal, long nowNanos) {
        Claim.Refused last = lastRefusal;
        return last != null
                && (!last.holder().equals(refusal.holder())
                        || (refusal.millisLeft() > 0
                                && MILLISECONDS.toNanos(last.millisLeft() - refusal.millisLeft() + 1)
                                        < (nowNanos - lastRefusalNanos) / 2));
    }
}
