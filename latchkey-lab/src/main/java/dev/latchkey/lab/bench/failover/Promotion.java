package dev.latchkey.lab.bench.failover;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Summary;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.redisson.RedissonSetup;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.ReplicatedTopology;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.redisson.config.Config;

/** Times the way from a replica's promotion to each client's first grant. All clients face the same promotions. */
record Promotion(String topology, Supplier<ReplicatedTopology> start) {
    private static final Duration STEP = Duration.ofMillis(20);
    private static final Duration LIMIT = Duration.ofSeconds(60);
    private static final int TUNED_SCAN_MILLIS = 200;

    /** Starts new servers and clients for each try, so that none remembers an earlier failover. */
    Report.Series measure(int tries, Consumer<String> progress) throws InterruptedException {
        Map<String, List<Duration>> delays = new LinkedHashMap<>();
        for (int number = 1; number <= tries; number++) {
            List<LockProbe> probes = new ArrayList<>();
            try (ReplicatedTopology servers = start.get()) {
                try {
                    probes.add(new LockProbe("latchkey", LockClient.latchkey(Latchkey.connect(servers.url()))));
                    probes.add(new LockProbe("redisson", LockClient.redisson(redissonAt(servers))));
                    probes.add(new LockProbe("redisson-tuned", LockClient.redisson(tune(redissonAt(servers)))));
                    long promotedNanos = failOver(servers, probes);
                    probes.forEach(probe -> delays.computeIfAbsent(probe.name, unused -> new ArrayList<>())
                            .add(probe.firstGrantSince(promotedNanos)));
                } finally {
                    probes.forEach(LockProbe::close);
                }
            }
            progress.accept("promotion %s of %s on %s".formatted(number, tries, topology));
        }
        List<Report.Row> rows = new ArrayList<>();
        delays.forEach((contestant, samples) -> {
            Summary millis = Summary.of(samples, Duration::toMillis);
            rows.add(Report.Row.of(contestant, millis.median(), millis.least(), millis.most()));
        });
        return new Report.Series(
                "Promotion to first grant, " + topology + ".", List.of("contestant", "ms", "least", "most"), rows);
    }

    private static Config redissonAt(ReplicatedTopology servers) {
        if (!(servers instanceof LocalCluster)) {
            return RedissonSetup.at(servers.url());
        }
        Config config = new Config();
        config.useClusterServers().addNodeAddress(servers.url());
        return config;
    }

    /**
     * Makes Redisson look for a new primary five times a second, and wait for no replica. It sends WAIT even with its
     * check off, and a timeout of 0 would wait for ever.
     */
    private static Config tune(Config config) {
        if (config.isClusterConfig()) {
            config.useClusterServers().setScanInterval(TUNED_SCAN_MILLIS);
        } else {
            config.useSentinelServers().setScanInterval(TUNED_SCAN_MILLIS);
        }
        return config.setCheckLockSyncedSlaves(false).setSlavesSyncTimeout(1);
    }

    /**
     * Kills the primary, and probes until every client has granted a lock. Returns the last moment at which the replica
     * was seen to be one, which is at most a step before its promotion.
     */
    private static long failOver(ReplicatedTopology servers, List<LockProbe> probes) throws InterruptedException {
        probes.forEach(LockProbe::warmUp);
        servers.awaitHealthy();
        LocalRedis primary = servers.primaryOf(LockProbe.HASH_TAG);
        primary.kill();
        LocalRedis replica = servers.replicasOf(primary).get(0);
        long killedNanos = System.nanoTime();
        long stillReplicaNanos = killedNanos;
        boolean promoted = false;
        while (!(promoted && probes.stream().allMatch(LockProbe::isGranted))
                && System.nanoTime() - killedNanos < LIMIT.toNanos()) {
            long askedNanos = System.nanoTime();
            promoted = promoted || isPrimary(replica);
            if (!promoted) {
                stillReplicaNanos = askedNanos;
            }
            probes.forEach(LockProbe::attempt);
            Thread.sleep(STEP.toMillis());
        }
        if (!promoted) {
            throw new BenchmarkFailure(replica + " was not promoted within " + LIMIT.toSeconds() + " s");
        }
        return stillReplicaNanos;
    }

    private static boolean isPrimary(LocalRedis server) {
        try {
            return server.call("ROLE").startsWith("master");
        } catch (UncheckedIOException closed) {
            // A Sentinel closes every connection of the server that it promotes.
            return server.call("ROLE").startsWith("master");
        }
    }
}
