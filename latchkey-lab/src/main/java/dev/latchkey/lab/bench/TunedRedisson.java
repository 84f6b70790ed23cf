package dev.latchkey.lab.bench;

import dev.latchkey.lab.redisson.RedissonSetup;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson with the settings that are fastest on one server without replicas. */
public final class TunedRedisson {
    private TunedRedisson() {}

    public static RedissonClient connect(String url) {
        return Redisson.create(config(url));
    }

    public static Config config(String url) {
        return RedissonSetup.at(url)
                .setUseScriptCache(true)
                .setCheckLockSyncedSlaves(false)
                .setNettyThreads(Runtime.getRuntime().availableProcessors());
    }
}
