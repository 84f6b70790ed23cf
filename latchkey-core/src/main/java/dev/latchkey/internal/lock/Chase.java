package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.jspecify.annotations.Nullable;

/**
 * Paces the claims for a key that another program holds.
 *
 * <p>A program that keeps retaking the key leaves it free for only one of its round trips, which a poll at any fixed
 * rate misses more often the faster the machines are. So the first retake makes the polls quicker, and the next starts
 * a sprint, in which each refusal is answered with a claim at once. Sprints are short and have rests between them,
 * because one long hold that is often renewed looks the same. Not thread-safe.
 */
final class Chase {
    private static final long CHASE_NANOS = MILLISECONDS.toNanos(250);
    private static final int SPEED_UP = 15;
    private static final long SPRINT_NANOS = MILLISECONDS.toNanos(250);
    private static final long REST_NANOS = MILLISECONDS.toNanos(750);

    private long chaseUntilNanos;
    private long sprintUntilNanos;
    private long restUntilNanos;
    private Claim.@Nullable Refused lastRefusal;
    private long lastRefusalNanos;

    /** Returns how long to wait before claiming again. */
    long refused(Claim.Refused refusal, long nowNanos) {
        if (wasRetaken(refusal, nowNanos)) {
            if (nowNanos < chaseUntilNanos && nowNanos >= restUntilNanos) {
                sprintUntilNanos = nowNanos + SPRINT_NANOS;
                restUntilNanos = sprintUntilNanos + REST_NANOS;
            }
            chaseUntilNanos = nowNanos + CHASE_NANOS;
        }
        lastRefusal = refusal;
        lastRefusalNanos = nowNanos;
        if (nowNanos < sprintUntilNanos) {
            return 0;
        }
        return nowNanos < chaseUntilNanos ? refusal.retryNanos() / SPEED_UP : refusal.retryNanos();
    }

    /** The next chase takes two refusals to start, and the poll between them is the other program's turn. */
    void end() {
        lastRefusal = null;
        chaseUntilNanos = 0;
        sprintUntilNanos = 0;
        restUntilNanos = 0;
    }

    /** One holder may take the key again under the same name, but then its TTL has not run down. */
    private boolean wasRetaken(Claim.Refused refusal, long nowNanos) {
        Claim.Refused last = lastRefusal;
        return last != null
                && (!last.holder().equals(refusal.holder())
                        || (refusal.millisLeft() > 0
                                && MILLISECONDS.toNanos(last.millisLeft() - refusal.millisLeft() + 1)
                                        < (nowNanos - lastRefusalNanos) / 2));
    }
}
