package dev.latchkey.lab.bench.failover;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.ReplicatedTopology;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Times the way from a replica's promotion to each client's first grant. All clients face the same promotions. */
final class Promotion {
    private static final Duration STEP = Duration.ofMillis(20);
    private static final Duration LIMIT = Duration.ofSeconds(60);

    private Promotion() {}

    /** Starts new servers and clients for each try, so that none remembers an earlier failover. */
    static List<Report.Delay> measure(
            String topology, Supplier<ReplicatedTopology> start, int tries, Consumer<String> progress)
            throws InterruptedException {
        List<Map<Follower, Duration>> results = new ArrayList<>();
        for (int number = 1; number <= tries; number++) {
            try (ReplicatedTopology servers = start.get()) {
                results.add(once(servers));
            }
            progress.accept("promotion %s of %s on %s".formatted(number, tries, topology));
        }
        return Stream.of(Follower.values())
                .map(follower -> Report.Delay.of(
                        "promotion to first grant, " + topology,
                        follower.toString(),
                        results.stream().map(result -> result.get(follower)).toList()))
                .toList();
    }

    private static Map<Follower, Duration> once(ReplicatedTopology servers) throws InterruptedException {
        Map<Follower, Caller> callers = new EnumMap<>(Follower.class);
        try {
            for (Follower follower : Follower.values()) {
                callers.put(follower, new Caller(follower.connect(servers)));
            }
            callers.values().forEach(Caller::warmUp);
            servers.awaitHealthy();
            LocalRedis primary = servers.primaryOf(Caller.HASH_TAG);
            primary.kill();
            long promotedNanos = callUntilGranted(
                    callers.values(), servers.replicasOf(primary).get(0));
            Map<Follower, Duration> delays = new EnumMap<>(Follower.class);
            callers.forEach((follower, caller) -> delays.put(
                    follower, Duration.ofNanos(caller.firstGrantNanos(follower.toString()) - promotedNanos)));
            return delays;
        } finally {
            callers.values().forEach(Caller::close);
        }
    }

    /** Returns the last moment at which the replica was seen to be one, which is at most a step before its promotion. */
    private static long callUntilGranted(Collection<Caller> callers, LocalRedis replica) throws InterruptedException {
        long killedNanos = System.nanoTime();
        long stillReplicaNanos = killedNanos;
        boolean promoted = false;
        while (!(promoted && callers.stream().allMatch(Caller::isGranted))
                && System.nanoTime() - killedNanos < LIMIT.toNanos()) {
            long askedNanos = System.nanoTime();
            promoted = promoted || isPrimary(replica);
            if (!promoted) {
                stillReplicaNanos = askedNanos;
            }
            callers.forEach(Caller::attempt);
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
