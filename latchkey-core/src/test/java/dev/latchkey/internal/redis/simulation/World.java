package dev.latchkey.internal.redis.simulation;

import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.VirtualScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** One schedule's true time, its only source of chance, and its trace. */
final class World {
    private static final int TAIL = Integer.getInteger("simulation.tail", 60);

    private final VirtualScheduler clock = new VirtualScheduler();
    private final SplittableRandom random;
    private final List<Line> trace = new ArrayList<>();
    private final Set<Milestone> reached = EnumSet.noneOf(Milestone.class);
    private long digest;
    private String violation;

    private record Line(long nanos, String text) {}

    World(long seed) {
        random = new SplittableRandom(seed);
    }

    static long millis(long millis) {
        return millis * 1_000_000;
    }

    VirtualScheduler clock() {
        return clock;
    }

    long now() {
        return clock.nowNanos();
    }

    Scheduler.Alarm after(long nanos, Runnable task) {
        return clock.after(nanos, task);
    }

    /** Lets time pass, and throws if a check has failed by then. */
    void advance(long nanos) {
        clock.advance(Duration.ofNanos(nanos));
        if (violation != null) {
            throw new AssertionError(violation);
        }
    }

    /** Returns a time in nanoseconds between two that are given in milliseconds. */
    long between(long leastMillis, long mostMillis) {
        return random.nextLong(millis(leastMillis), millis(mostMillis));
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int cases) {
        return below(cases) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    void reach(Milestone milestone) {
        reached.add(milestone);
    }

    void reachIf(boolean condition, Milestone milestone) {
        if (condition) {
            reach(milestone);
        }
    }

    Set<Milestone> reached() {
        return reached;
    }

    /** Adds a line to the trace, which ends at the first failed check. */
    void note(String text) {
        if (violation == null) {
            trace.add(new Line(now(), text));
            noteQuietly(text.hashCode());
        }
    }

    /** Adds an event that is too common to print, such as a heartbeat, to the digest alone. */
    void noteQuietly(long event) {
        digest = (digest * 1_000_003 + now()) * 1_000_003 + event;
    }

    long digest() {
        return digest;
    }

    /** Records a broken promise. It does not throw, since the client's futures would swallow that. */
    void check(boolean holds, String promise, Object subject) {
        if (!holds && violation == null) {
            note("BROKEN for " + subject);
            violation = "Broken: " + promise + " (" + subject + ")";
        }
    }

    String endOfTrace() {
        return trace.subList(Math.max(0, trace.size() - TAIL), trace.size()).stream()
                .map(line -> String.format(Locale.ROOT, "%10.3f ms  %s", line.nanos() / 1e6, line.text()))
                .collect(Collectors.joining("\n"));
    }
}
