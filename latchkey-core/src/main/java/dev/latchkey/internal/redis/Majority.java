package dev.latchkey.internal.redis;

import java.util.stream.LongStream;

/** Reckons with the times at which some voters last vouched for a primary. */
final class Majority {
    /** The time of a vote that was never given. */
    static final long NO_VOTE = Long.MIN_VALUE;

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
