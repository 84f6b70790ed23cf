package dev.latchkey.internal.redis.topology;

import java.util.stream.LongStream;

/** Works out when a majority of voters last confirmed a primary. */
public final class Majority {
    /** The time of a vote that was never given. */
    public static final long NO_VOTE = Long.MIN_VALUE;

    private Majority() {}

    /** Returns the latest time at or after which this many have voted. */
    static long agreedNanos(LongStream votesNanos, int needed) {
        long[] sorted = votesNanos.sorted().toArray();
        return sorted.length < needed ? NO_VOTE : sorted[sorted.length - needed];
    }

    static int of(int voters) {
        return voters / 2 + 1;
    }
}
