package dev.latchkey.lab.bench;

import org.jspecify.annotations.Nullable;

/** A contestant gave a wrong result, threw or hung, so the run's figures mean nothing. */
public final class BenchmarkFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BenchmarkFailure(String message) {
        super(message);
    }

    public BenchmarkFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Fails the benchmark unless a count of the things named is as expected. */
    public static void expect(String things, long expected, long found) {
        if (found != expected) {
            throw new BenchmarkFailure("expected " + expected + " " + things + ", but found " + found);
        }
    }
}
