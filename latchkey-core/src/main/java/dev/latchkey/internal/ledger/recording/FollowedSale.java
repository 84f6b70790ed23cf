package dev.latchkey.internal.ledger.recording;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.stock.events.Worker;
import dev.latchkey.sql.LedgerStoppedException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Subscription;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * One sale of a {@link Follower}, and when it next needs a step: at once while it has events, and otherwise not until
 * it changes or the follower retries it. A stopped ledger is simply one whose every step fails, so it goes on by itself
 * after a recovery. Only the follower's thread uses it, apart from {@link #markChanged}.
 *
 * <p>Once another follower has been quicker, this one stands back. It looks again after each short pause, changed or not,
 * and takes over as soon as the position has stood still.
 */
final class FollowedSale {
    private static final long SHORTEST_PAUSE_NANOS = MILLISECONDS.toNanos(20);
    private static final long LONGEST_PAUSE_NANOS = MILLISECONDS.toNanos(500);
    private static final long STAND_BACK_NANOS = MILLISECONDS.toNanos(50);

    private final Recorder recorder;
    private final FailureLog failures;
    private final AtomicBoolean changed = new AtomicBoolean(true);
    private final Subscription watching;

    /** How the last step went. */
    enum State {
        FOLLOWING,
        NO_SALE,
        FAILING,
        STOPPED
    }

    private State state = State.FOLLOWING;
    private long pauseNanos;
    private long visitedNanos = System.nanoTime();
    private boolean ended;

    FollowedSale(Recorder recorder, Worker follower) {
        this.recorder = recorder;
        this.failures = new FailureLog("sale '" + recorder.sale().name() + "'");
        this.watching = recorder.sale().watch(() -> {
            markChanged();
            follower.wake();
        });
    }

    Recorder recorder() {
        return recorder;
    }

    void markChanged() {
        changed.set(true);
    }

    boolean isChanged() {
        return changed.get();
    }

    /** A step that failed or was overtaken is followed by a pause, however often the sale changes. */
    boolean isDue(long nowNanos) {
        return changed.get() && nowNanos - visitedNanos >= pauseNanos;
    }

    State state() {
        return state;
    }

    boolean hasEnded() {
        return ended;
    }

    long visitedNanos() {
        return visitedNanos;
    }

    void step(BooleanSupplier hasTime) {
        changed.set(false);
        try {
            holdUpPurge();
            if (recorder.isStillOvertaken()) {
                markChanged();
            } else {
                PendingEvents done = recorder.step(position -> hasTime.getAsBoolean());
                ended = done.position().ended();
                if (!done.events().isEmpty()) {
                    markChanged();
                }
            }
            failures.clear();
            state = State.FOLLOWING;
            pauseNanos = recorder.wasOvertaken() ? STAND_BACK_NANOS : 0;
        } catch (NoSuchSaleException e) {
            failures.report(e);
            state = State.NO_SALE;
            pauseNanos = 0;
        } catch (RuntimeException e) {
            failures.report(e);
            state = e instanceof LedgerStoppedException ? State.STOPPED : State.FAILING;
            pauseNanos = Math.min(LONGEST_PAUSE_NANOS, 2 * pauseNanos + SHORTEST_PAUSE_NANOS);
        }
        visitedNanos = System.nanoTime();
    }

    private void holdUpPurge() {
        try {
            recorder.holdUpPurge();
        } catch (LatchkeyException e) {
            // The step records what it can, and then meets the same failure.
        }
    }

    /** Looks for what no change in Redis announces, such as a database that was restored. It throws in an outage. */
    void audit() {
        try {
            if (!recorder.isCaughtUp()) {
                markChanged();
            }
        } catch (LedgerStoppedException | NoSuchSaleException e) {
            markChanged(); // The step reports it.
        } finally {
            visitedNanos = System.nanoTime();
        }
    }

    void close() {
        watching.close();
    }
}
