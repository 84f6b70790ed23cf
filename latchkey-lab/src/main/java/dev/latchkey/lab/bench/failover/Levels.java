package dev.latchkey.lab.bench.failover;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TunedRedisson;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.lab.bench.lock.LatchkeyLocks;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.bench.lock.LockTrial;
import dev.latchkey.lab.bench.lock.LockWorkload;
import dev.latchkey.lab.bench.lock.RedissonLocks;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;

/** Runs the three levels of safety, each beside Redisson's counterpart, while nothing fails. */
final class Levels {
    private static final int QUORUM_SERVERS = 5;

    /** The Sentinels must not take a primary that is short of CPU for a dead one. */
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(30);

    private record Contestant(String name, Supplier<LockClient> connect) {}

    private Levels() {}

    /** The server at the URL keeps the default level's lock, and the counter of every level. */
    static Report measure(String url, Harness harness, List<LockWorkload> workloads) throws InterruptedException {
        try (LocalSentinels group = LocalSentinels.builder()
                        .failureTimeout(FAILURE_TIMEOUT)
                        .config("appendonly", "no")
                        .start();
                LocalServers quorum = LocalServers.start(QUORUM_SERVERS, server -> server.config("appendonly", "no"))) {
            List<Contestant> contestants = contestants(url, group.url(), quorum.urls());
            return harness.alsoCounting(List.of(group.primary().url()))
                    .alsoCounting(quorum.urls())
                    .run(
                            workloads.stream()
                                    .map(workload -> on(url, workload, contestants))
                                    .toList(),
                            List.of());
        }
    }

    private static List<Contestant> contestants(String single, String group, List<String> quorum) {
        return List.of(
                new Contestant("latchkey", () -> new LatchkeyLocks(Latchkey.connect(single))),
                new Contestant(
                        "redisson", () -> new RedissonLocks(TunedRedisson.connect(single), RedissonClient::getLock)),
                new Contestant(
                        "latchkey-replicas",
                        () -> new LatchkeyLocks(
                                Latchkey.builder(group).replicas(1).connect())),
                new Contestant(
                        "redisson-replicas",
                        () -> new RedissonLocks(
                                Redisson.create(TunedRedisson.config(group).setCheckLockSyncedSlaves(true)),
                                RedissonClient::getLock)),
                new Contestant(
                        "latchkey-redlock",
                        () -> new LatchkeyLocks(
                                QuorumLocks.builder(quorum).restartGuard(false).connect())),
                new Contestant("redisson-redlock", () -> new RedLocks(quorum)));
    }

    private static Workload on(String counterUrl, LockWorkload workload, List<Contestant> contestants) {
        List<Workload.Entry> entries = contestants.stream()
                .map(each -> new Workload.Entry(each.name(), () -> new LockTrial(counterUrl, workload, each.connect())))
                .toList();
        return new Workload(workload.toString(), workload.description, entries);
    }
}
