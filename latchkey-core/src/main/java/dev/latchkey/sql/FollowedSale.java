package dev.latchkey.sql;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.stock.SaleChanges;
import dev.latchkey.internal.threads.Wakeup;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Subscription;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One sale of a {@link Follower}, and when it next needs a step: at once while it has events, and otherwise not until
 * it changes or the follower retries it. A stopped ledger is simply one whose every step fails, so it goes on by itself
 * after a recovery.
 */
final class FollowedSale {
    private static final long SHORTEST_PAUSE_NANOS = MILLISECONDS.toNanos(20);
    private static final long LONGEST_PAUSE_NANOS = MILLISECONDS.toNanos(500);

    private final Recorder recorder;
    private final Trouble trouble;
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

    FollowedSale(Recorder recorder, Wakeup follower) {
        this.recorder = recorder;
        this.trouble = new Trouble("sale '" + recorder.sale().name() + "'");
        this.watching = SaleChanges.watch(recorder.sale(), () -> {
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

    /** A step that failed is followed by a pause, however often the sale changes. */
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

    void step() {
        changed.set(false);
        try {
            holdUpPurge();
            Backlog done = recorder.step();
            ended = done.position().ended();
            if (!done.events().isEmpty()) {
                markChanged();
            }
            trouble.clear();
            state = State.FOLLOWING;
            pauseNanos = 0;
        } catch (NoSuchSaleException e) {
            trouble.report(e);
            state = State.NO_SALE;
            pauseNanos = 0;
        } catch (RuntimeException e) {
            trouble.report(e);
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
