package dev.latchkey.lab.bench.stock;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;

/** Reads how long scripts kept Redis busy, from its slow log. */
final class SlowLog {
    /** Low enough for any script of the engine, and above most of the commands that scripts call. */
    private static final String THRESHOLD_MICROS = "10";

    private static final int MAX_ENTRIES = 1_000_000;
    private static final int MICROS_FIELD = 2;
    private static final int COMMAND_FIELD = 3;
    private static final double MICROS_PER_MILLI = 1000;

    private SlowLog() {}

    /** Runs the work and returns the milliseconds of its scripts. The log is off afterwards. */
    static DoubleSummaryStatistics scriptMillis(String url, Runnable work) {
        try (RedisClient client = RedisClient.create(url)) {
            RedisCommands<String, String> redis = client.connect().sync();
            redis.configSet("slowlog-max-len", Integer.toString(MAX_ENTRIES));
            redis.configSet("slowlog-log-slower-than", THRESHOLD_MICROS);
            redis.slowlogReset();
            work.run();
            redis.configSet("slowlog-log-slower-than", "-1");
            return redis.slowlogGet(MAX_ENTRIES).stream()
                    .map(entry -> (List<?>) entry)
                    .filter(entry -> isScript((List<?>) entry.get(COMMAND_FIELD)))
                    .mapToDouble(entry -> (Long) entry.get(MICROS_FIELD) / MICROS_PER_MILLI)
                    .summaryStatistics();
        }
    }

    private static boolean isScript(List<?> command) {
        return command.get(0).toString().toUpperCase(Locale.ROOT).startsWith("EVAL");
    }
}
