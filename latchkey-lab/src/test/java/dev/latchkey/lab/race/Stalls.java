package dev.latchkey.lab.race;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * The race's leases last one second, so a stall of this JVM or of the machine is a fault that nobody placed, and it changes
 * a cell's result. A run during which that happened is repeated.
 */
final class Stalls {
    private static final Duration HARMFUL = Duration.ofMillis(500);
    private static final int MAX_RUNS = 3;

    private long longestGapNanos;
    private long lastTickNanos = System.nanoTime();

    private Stalls() {}

    /** Runs the cells of a plan, each without a stall if it can. */
    static List<Cell> race(Plan plan) throws Exception {
        try (Testbed testbed = new Testbed(null)) {
            Race race = new Race(plan, testbed);
            race.warmUp(plan.recipes());
            List<Cell> cells = new ArrayList<>();
            for (Plan.Entry entry : plan.entries()) {
                cells.add(without(() -> race.run(entry), cell -> false));
            }
            return cells;
        }
    }

    /** Returns the result of the first run that is good or had no stall, or else of the last. */
    static <T> T without(Callable<T> run, Predicate<T> good) throws Exception {
        for (int runs = 1; ; runs++) {
            Stalls watch = new Stalls();
            ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();
            var unused = ticker.scheduleWithFixedDelay(watch::tick, 0, 20, TimeUnit.MILLISECONDS);
            try {
                T result = run.call();
                if (runs == MAX_RUNS || good.test(result) || !watch.sawStall()) {
                    return result;
                }
            } catch (IllegalStateException e) {
                if (runs == MAX_RUNS || !watch.sawStall()) {
                    throw e;
                }
            } finally {
                ticker.shutdownNow();
            }
        }
    }

    private synchronized void tick() {
        long nowNanos = System.nanoTime();
        longestGapNanos = Math.max(longestGapNanos, nowNanos - lastTickNanos);
        lastTickNanos = nowNanos;
    }

    private synchronized boolean sawStall() {
        tick();
        return longestGapNanos > HARMFUL.toNanos();
    }
}
