package dev.latchkey.lab.bench.failover;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.TunedRedisson;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.lab.bench.lock.LatchkeyLocks;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.bench.lock.LockTrial;
import dev.latchkey.lab.bench.lock.LockWorkload;
import dev.latchkey.lab.bench.lock.RedissonLocks;
import dev.latchkey.lab.bench.stock.StockTrial;
import dev.latchkey.lab.bench.stock.StockWorkload;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;

/** Runs each level of safety beside Redisson's counterpart, while nothing fails. */
final class Levels {
    private static final int QUORUM_SERVERS = 5;

    /** The Sentinels must not take a primary that is short of CPU for a dead one. */
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(30);

    /** This server has no replica. It also keeps the counter of every lock workload. */
    private final String single;

    private final String group;
    private final String primary;
    private final List<String> quorum;

    private Levels(String single, LocalSentinels group, LocalServers quorum) {
        this.single = single;
        this.group = group.url();
        this.primary = group.primary().url();
        this.quorum = quorum.urls();
    }

    static Report measure(String url, Harness harness, List<Function<Levels, Workload>> workloads)
            throws InterruptedException {
        try (LocalSentinels group = LocalSentinels.builder()
                        .failureTimeout(FAILURE_TIMEOUT)
                        .config("appendonly", "no")
                        .start();
                LocalServers quorum = LocalServers.start(QUORUM_SERVERS, server -> server.config("appendonly", "no"))) {
            Load.boundMemory(group.primary());
            Levels levels = new Levels(url, group, quorum);
            return harness.alsoCounting(List.of(levels.primary))
                    .alsoCounting(levels.quorum)
                    .run(workloads.stream().map(each -> each.apply(levels)).toList(), List.of());
        }
    }

    Workload locks(LockWorkload workload) {
        Function<Supplier<LockClient>, Trial> trial = connect -> new LockTrial(single, workload, connect);
        Function<Supplier<Latchkey>, Trial> ours = connect -> trial.apply(() -> new LatchkeyLocks(connect.get()));
        Function<Supplier<RedissonClient>, Trial> theirs =
                connect -> trial.apply(() -> new RedissonLocks(connect.get(), RedissonClient::getLock));
        List<Workload.Entry> alone = List.of(
                entry("latchkey", ours, () -> Latchkey.connect(single)),
                entry("redisson", theirs, () -> TunedRedisson.connect(single)));
        List<Workload.Entry> redlocks = List.of(
                entry(
                        "latchkey-redlock",
                        trial,
                        () -> new LatchkeyLocks(
                                QuorumLocks.builder(quorum).restartGuard(false).connect())),
                entry("redisson-redlock", trial, () -> new RedLocks(quorum)));
        return new Workload(
                workload.toString(),
                workload.description,
                Stream.of(alone, withAReplica(ours, theirs), redlocks)
                        .flatMap(List::stream)
                        .toList());
    }

    Workload orders(String name, StockWorkload workload) {
        return new Workload(
                name,
                workload.description,
                withAReplica(
                        connect -> StockTrial.of(workload, connect.get()),
                        connect -> StockTrial.of(workload, connect.get(), primary)));
    }

    /** Redisson sends WAIT in any Sentinel setup, even with its check off, so its fastest is the primary's own address. */
    private List<Workload.Entry> withAReplica(
            Function<Supplier<Latchkey>, Trial> ours, Function<Supplier<RedissonClient>, Trial> theirs) {
        return List.of(
                entry("latchkey-default", ours, () -> Latchkey.connect(group)),
                entry(
                        "latchkey-no-wait",
                        ours,
                        () -> Latchkey.builder(group).replicas(0).connect()),
                entry(
                        "latchkey-replicas",
                        ours,
                        () -> Latchkey.builder(group).replicas(1).connect()),
                entry("redisson-no-wait", theirs, () -> TunedRedisson.connect(primary)),
                entry(
                        "redisson-replicas",
                        theirs,
                        () -> Redisson.create(TunedRedisson.config(group).setCheckLockSyncedSlaves(true))));
    }

    private static <C> Workload.Entry entry(String name, Function<Supplier<C>, Trial> trial, Supplier<C> connect) {
        return new Workload.Entry(name, () -> trial.apply(connect));
    }
}
