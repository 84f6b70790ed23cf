package dev.latchkey.lab.bench;

import java.util.List;

/** One contestant, connected and ready to run one workload any number of times. */
public interface Trial extends AutoCloseable {
    /** Returns the workers of a round. Each gets a thread. */
    List<Worker> workers();

    /**
     * Compares what the workers left behind with what they reported. Called between rounds.
     *
     * @param operations how many they have completed since this trial was connected
     * @throws BenchmarkFailure if the result is wrong
     */
    void check(long operations);

    @Override
    void close();
}
