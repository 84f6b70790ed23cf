package dev.latchkey.lab.bench.growth;

import static java.util.Objects.requireNonNull;

import dev.latchkey.localredis.LocalRedis;
import java.lang.management.ManagementFactory;

/** What this JVM and a Redis server hold at one moment. The heap is read after a full collection. */
record Footprint(long heapBytes, long redisBytes, long keys, long threads, long connections) {
    static Footprint of(LocalRedis redis) {
        ManagementFactory.getMemoryMXBean().gc();
        return new Footprint(
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                number(redis, "memory", "used_memory"),
                Long.parseLong(redis.call("DBSIZE")),
                ManagementFactory.getThreadMXBean().getThreadCount(),
                number(redis, "clients", "connected_clients") - 1); // Less the one that asks.
    }

    private static long number(LocalRedis redis, String section, String field) {
        return Long.parseLong(requireNonNull(redis.info(section).get(field)));
    }
}
