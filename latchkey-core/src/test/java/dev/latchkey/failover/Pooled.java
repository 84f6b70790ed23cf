package dev.latchkey.failover;

import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.parallel.Execution;

/** Marks a class that borrows from {@link Pool}. Its tests run side by side, and no server outlives them. */
@Execution(CONCURRENT)
interface Pooled {
    @AfterAll
    static void closeIdleServers() {
        Pool.closeIdle();
    }
}
