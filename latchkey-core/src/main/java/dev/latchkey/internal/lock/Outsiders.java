package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.threads.Scheduler;

/**
 * Shares a busy lock with rivals that stand in no queue: other programs, and other clients of a quorum.
 *
 * <p>They can only poll, and a busy client takes the key back in the very script that frees it, so they would never find
 * it free. Nothing shows that they are there until one wins. So a long run of grants is broken by a short pause, and
 * once such a rival has been seen, runs and pauses are about equal. Clients in the queue would fill each other's
 * pauses, so the first in it also pauses when it is woken, which holds back those behind it.
 *
 * <p>The same holds the other way round, and then this client gives {@link Chase}. When it wins, it has a turn before it
 * starts to pause. Not thread-safe.
 */
final class Outsiders {
    private static final long LONG_RUN_NANOS = MILLISECONDS.toNanos(200);
    private static final long SHORT_PAUSE_NANOS = MILLISECONDS.toNanos(4);
    private static final long SHARED_RUN_NANOS = MILLISECONDS.toNanos(10);
    private static final long SHARED_PAUSE_NANOS = MILLISECONDS.toNanos(15);
    private static final long OWN_TURN_NANOS = MILLISECONDS.toNanos(50);
    private static final long MEMORY_NANOS = SECONDS.toNanos(10);

    private final Chase chase = new Chase();

    private long runStartNanos = Scheduler.NEVER;
    private long releasedNanos;
    private long resumeNanos;
    private long shareFromNanos;
    private long shareUntilNanos;
    private boolean foreign;

    void granted(long sentNanos) {
        boolean rested = sentNanos - releasedNanos >= SHARED_PAUSE_NANOS;
        runStartNanos = rested ? sentNanos : Math.min(runStartNanos, sentNanos);
        chase.end();
    }

    /** Returns how long to wait before claiming again. */
    long refused(Claim.Refused refusal, long nowNanos) {
        runStartNanos = Scheduler.NEVER;
        if (refusal.rival() != Claim.Rival.QUEUED) {
            foreign = refusal.rival() == Claim.Rival.FOREIGN;
            shareFromNanos = foreign ? nowNanos + OWN_TURN_NANOS : nowNanos;
            shareUntilNanos = nowNanos + MEMORY_NANOS;
        }
        if (refusal.rival() != Claim.Rival.FOREIGN) {
            chase.end();
            return refusal.retryNanos();
        }
        return chase.refused(refusal, nowNanos);
    }

    void released(long nowNanos) {
        releasedNanos = nowNanos;
        resumeNanos = nowNanos;
        boolean sharing = isSharing(nowNanos);
        if (nowNanos - runStartNanos >= (sharing ? SHARED_RUN_NANOS : LONG_RUN_NANOS)) {
            runStartNanos = Scheduler.NEVER;
            resumeNanos += sharing ? SHARED_PAUSE_NANOS : SHORT_PAUSE_NANOS;
        }
    }

    /** Returns when to claim again after the last release. */
    long resumeNanos() {
        return resumeNanos;
    }

    /** Returns how long to wait before claiming a lock that another client has just released. */
    long pauseWhenWokenNanos(long nowNanos) {
        return isSharing(nowNanos) ? SHARED_PAUSE_NANOS : 0;
    }

    /** Returns whether another program has held the lock lately. */
    boolean knowsOfAnotherProgram(long nowNanos) {
        return foreign && nowNanos < shareUntilNanos;
    }

    private boolean isSharing(long nowNanos) {
        return shareFromNanos <= nowNanos && nowNanos < shareUntilNanos;
    }
}
