package dev.latchkey.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock(Cli.SIGNALS)
class SafetyOptionsTest {
    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @Test
    void aRedisThatEvictsAnyKeyIsRefusedWithTheFlagThatAllowsIt() {
        redis.call("CONFIG", "SET", "maxmemory", "1gb");
        redis.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");

        assertThat(runImport().exitsWith(3).err()).contains("maxmemory-policy", "--allow-eviction");
        assertThat(runLocked().exitsWith(125).err()).contains("maxmemory-policy", "--allow-eviction");
        runImport("--allow-eviction").exitsWith(0);
        runLocked("--allow-eviction").exitsWith(0);
    }

    @Test
    @Tag("full")
    void commandsWaitForAReplicaUnlessTheyOptOut() {
        try (LocalRedis replica = LocalRedis.start()) {
            redis.call("CONFIG", "SET", "repl-diskless-sync-delay", "0");
            replica.call("REPLICAOF", "127.0.0.1", Integer.toString(redis.port()));
            await().until(() ->
                    redis.info("replication").getOrDefault("slave0", "").contains("online"));

            runImport("--replicas", "0").exitsWith(0);
            runLocked("--replicas", "0").exitsWith(0);
            assertThat(redis.info("commandstats")).doesNotContainKey("cmdstat_wait");
            runLocked().exitsWith(0);
            assertThat(redis.info("commandstats")).containsKey("cmdstat_wait");
        }
    }

    @Test
    @Tag("full")
    void oneTryAtALockOutlastsTheGraceOfARestartedRedis() {
        redis.restartEmpty();
        runLocked("--wait", "0").exitsWith(0);
    }

    private Cli runImport(String... flags) {
        return Cli.run("import", "--sample", "--no-ledger", "--redis", redis.url(), flags);
    }

    private Cli runLocked(String... flags) {
        return Cli.run("run", "--lock", "job", "--redis", redis.url(), flags, "true");
    }
}
