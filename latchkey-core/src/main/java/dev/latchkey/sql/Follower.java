package dev.latchkey.sql;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread that gives each of some sales a batch in turn, until closed.
 *
 * <p>No failure ends it. A sale that is idle or in trouble is tried less and less often, and each kind of trouble is
 * logged when it begins. A stopped ledger is simply one whose every step fails, so it goes on by itself after a recovery.
 */
final class Follower implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(SqlLedger.class);
    private static final long SHORTEST_PAUSE_MILLIS = 20;
    private static final long LONGEST_PAUSE_MILLIS = 500;
    private static final long CLOSE_WAIT_MILLIS = 30_000;

    private final Supplier<List<String>> names;
    private final Function<String, Recorder> recorders;
    private final Map<String, Job> sales = new LinkedHashMap<>();
    private final Job listing = new Job("the list of sales", this::list);
    private final Thread thread = Scheduler.daemon("latchkey-ledger", this::run);
    private final Signal stop = new Signal();
    private final Signal ended = new Signal();

    private Follower(Supplier<List<String>> names, Function<String, Recorder> recorders) {
        this.names = names;
        this.recorders = recorders;
    }

    static Follower start(Supplier<List<String>> names, Function<String, Recorder> recorders) {
        Follower follower = new Follower(names, recorders);
        follower.thread.start();
        return follower;
    }

    private void run() {
        try {
            while (!stop.isRaised()) {
                boolean busy = listing.runIfDue();
                for (Job sale : sales.values()) {
                    busy |= !stop.isRaised() && sale.runIfDue();
                }
                if (!busy) {
                    stop.await(SHORTEST_PAUSE_MILLIS);
                }
            }
        } finally {
            ended.raise();
        }
    }

    /** A sale that is no longer listed stays until a step has failed, so that its loss is reported. */
    private boolean list() {
        Set<String> listed = new HashSet<>(names.get());
        sales.entrySet().removeIf(sale -> !listed.contains(sale.getKey()) && sale.getValue().trouble != null);
        listed.forEach(name -> sales.computeIfAbsent(name, this::follow));
        return false;
    }

    private Job follow(String name) {
        Recorder recorder = recorders.apply(name);
        return new Job("sale '" + name + "'", () -> {
            try {
                recorder.holdUpPurge();
            } catch (LatchkeyException e) {
                // The step records what it can, and then meets the same failure.
            }
            return !recorder.step().events().isEmpty();
        });
    }

    @Override
    public void close() {
        stop.raise();
        ended.await(CLOSE_WAIT_MILLIS);
    }

    private static final class Job {
        private final String subject;
        private final Supplier<Boolean> work;
        private long pauseMillis;
        private long dueNanos = System.nanoTime();
        private @Nullable Object trouble;

        /** The work returns whether it found anything to do. */
        Job(String subject, Supplier<Boolean> work) {
            this.subject = subject;
            this.work = work;
        }

        boolean runIfDue() {
            if (System.nanoTime() - dueNanos < 0) {
                return false;
            }
            boolean busy = false;
            try {
                busy = work.get();
                if (trouble != null) {
                    LOG.info("The ledger follows {} again.", subject);
                    trouble = null;
                }
            } catch (RuntimeException e) {
                report(e);
            }
            pauseMillis = busy ? 0 : Math.min(LONGEST_PAUSE_MILLIS, 2 * pauseMillis + SHORTEST_PAUSE_MILLIS);
            dueNanos = System.nanoTime() + Duration.ofMillis(pauseMillis).toNanos();
            return busy;
        }

        private void report(RuntimeException e) {
            Object kind = e instanceof LedgerStoppedException stopped ? stopped.state() : e.getClass();
            if (kind.equals(trouble)) {
                return;
            }
            trouble = kind;
            if (e instanceof LedgerStoppedException) {
                LOG.error("The ledger has stopped. {}", e.getMessage());
            } else if (e instanceof NoSuchSaleException) {
                LOG.info("The ledger has nothing to follow, since Redis no longer has {}.", subject);
            } else {
                LOG.warn("The ledger cannot follow {}, and keeps trying. {}", subject, e.toString());
            }
        }
    }
}
