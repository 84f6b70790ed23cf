package dev.latchkey.lab.chaos.client;

import java.util.function.BooleanSupplier;

/**
 * The client in whose name calls are recorded.
 *
 * @param unreplicated whether it is going on without replicas just now
 */
record Caller(String name, boolean fencing, BooleanSupplier unreplicated) {}
