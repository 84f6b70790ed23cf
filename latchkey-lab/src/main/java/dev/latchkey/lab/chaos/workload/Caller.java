package dev.latchkey.lab.chaos.workload;

import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/**
 * The client in whose name calls are recorded.
 *
 * @param unreplicated whether it is going on without replicas just now
 */
record Caller(String name, boolean fencing, BooleanSupplier unreplicated, IntSupplier largestBatch) {}
