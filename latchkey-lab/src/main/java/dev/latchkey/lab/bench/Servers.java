package dev.latchkey.lab.bench;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The Redis servers of a run, as {@code INFO} shows them. */
record Servers(List<LocalRedis> all) {
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(2);
    private static final long POLL_MILLIS = 5;
    private static final double MICROS_PER_SECOND = 1e6;
    private static final List<String> BACKGROUND_WORK =
            List.of("lazyfree_pending_objects", "aof_rewrite_in_progress", "rdb_bgsave_in_progress");

    /** The commands run, inside scripts and out, and the CPU time spent, in Redis and in the kernel. */
    record Usage(double commands, double cpuMicros) {
        static final Usage NONE = new Usage(0, 0);

        Usage plus(Usage other) {
            return new Usage(commands + other.commands, cpuMicros + other.cpuMicros);
        }

        Usage minus(Usage other) {
            return new Usage(commands - other.commands, cpuMicros - other.cpuMicros);
        }
    }

    /** Returns what the primaries have done since they started. */
    Usage usage() {
        return all.stream()
                .map(server -> server.info("default"))
                .filter(info -> "master".equals(info.get("role")))
                .map(info -> new Usage(
                        number(info, "total_commands_processed"),
                        (number(info, "used_cpu_user") + number(info, "used_cpu_sys")) * MICROS_PER_SECOND))
                .reduce(Usage.NONE, Usage::plus);
    }

    /** Waits out the work that a round left in the background, which would take a core from the next contestant. */
    void awaitIdle() throws InterruptedException {
        long deadlineNanos = System.nanoTime() + IDLE_LIMIT.toNanos();
        for (LocalRedis server : all) {
            while (isBusy(server.info("default"))) {
                if (System.nanoTime() - deadlineNanos > 0) {
                    throw new BenchmarkFailure(
                            server + " was still freeing or saving data after " + IDLE_LIMIT.toSeconds() + " s");
                }
                Thread.sleep(POLL_MILLIS);
            }
        }
    }

    private static boolean isBusy(Map<String, String> info) {
        return BACKGROUND_WORK.stream().anyMatch(field -> number(info, field) > 0);
    }

    private static double number(Map<String, String> info, String field) {
        return Double.parseDouble(info.getOrDefault(field, "0"));
    }
}
