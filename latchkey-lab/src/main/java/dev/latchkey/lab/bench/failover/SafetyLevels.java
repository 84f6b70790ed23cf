package dev.latchkey.lab.bench.failover;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.bench.lock.LockTrials;
import dev.latchkey.lab.bench.lock.LockWorkload;
import dev.latchkey.lab.redisson.RedissonSetup;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Runs each level of the lock's safety beside Redisson's counterpart, while nothing fails. The components are the servers' URLs.
 *
 * @param single a server without a replica, which also keeps the counter of every lock workload
 * @param group Sentinels that watch {@code primary} and its replica
 */
record SafetyLevels(String single, String group, String primary, List<String> quorum) {
    private static final int QUORUM_SERVERS = 5;

    /** The Sentinels must not take a primary that is short of CPU for a dead one. */
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(30);

    static Report measure(LocalRedis single, Harness harness, List<LockWorkload> workloads)
            throws InterruptedException {
        try (LocalSentinels group = LocalSentinels.builder()
                        .failureTimeout(FAILURE_TIMEOUT)
                        .config("appendonly", "no")
                        .start();
                LocalServers quorum = LocalServers.start(QUORUM_SERVERS, server -> server.config("appendonly", "no"))) {
            var levels =
                    new SafetyLevels(single.url(), group.url(), group.primary().url(), quorum.urls());
            List<LocalRedis> primaries = new ArrayList<>(List.of(single, group.primary()));
            primaries.addAll(quorum.servers());
            return harness.run(primaries, workloads.stream().map(levels::locks).toList());
        }
    }

    private Workload locks(LockWorkload workload) {
        Map<String, Supplier<LockClient>> clients = new LinkedHashMap<>();
        clients.put("latchkey", () -> LockClient.latchkey(Latchkey.connect(single)));
        clients.put("redisson", () -> LockClient.redisson(RedissonSetup.tuned(single)));
        clients.put("latchkey-default", () -> LockClient.latchkey(Latchkey.connect(group)));
        clients.put("latchkey-no-wait", () -> waitingFor(0));
        clients.put("latchkey-replicas", () -> waitingFor(1));
        // Redisson sends WAIT in any Sentinel setup, even with its check off, so its fastest is the primary's address.
        clients.put("redisson-no-wait", () -> LockClient.redisson(RedissonSetup.tuned(primary)));
        clients.put(
                "redisson-replicas",
                () -> LockClient.redisson(RedissonSetup.tuned(group).setCheckLockSyncedSlaves(true)));
        clients.put(
                "latchkey-redlock",
                () -> LockClient.latchkey(
                        QuorumLocks.builder(quorum).restartGuard(false).connect()));
        clients.put("redisson-redlock", () -> LockClient.redissonRedlock(quorum));
        Map<String, Supplier<Trial>> trials = new LinkedHashMap<>();
        clients.forEach((name, connect) -> trials.put(name, () -> LockTrials.of(single, workload, connect)));
        return new Workload(workload.toString(), workload.description, trials);
    }

    private LockClient waitingFor(int replicas) {
        return LockClient.latchkey(Latchkey.builder(group).replicas(replicas).connect());
    }
}
