package dev.latchkey.lab.bench;

import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * One contestant, connected and ready to run one workload any number of times.
 *
 * @param workers gives the workers of the next round, each of which gets a thread
 * @param check is told after each round how many operations have been completed in all, and throws
 *     {@link BenchmarkFailure} unless the stored data agrees
 */
public record Trial(Supplier<List<Worker>> workers, LongConsumer check, Runnable disconnect) {}
