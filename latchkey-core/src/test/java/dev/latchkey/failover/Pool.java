package dev.latchkey.failover;

import static java.time.Duration.ofMinutes;

import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.localredis.LocalTopology;
import dev.latchkey.testing.Quorum;
import dev.latchkey.testing.Replicated;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Supplier;

/** Lends each test a topology to itself, and empties it for the next, which costs far less than starting another. */
final class Pool<T extends LocalTopology> {
    /** Longer than any outage in the contract suites, so that no role changes. */
    static final Duration NO_FAILOVER = ofMinutes(1);

    private static final Pool<LocalSentinels> SENTINELS =
            new Pool<>(LocalSentinels.builder().failureTimeout(NO_FAILOVER)::start);
    private static final Pool<LocalCluster> CLUSTERS =
            new Pool<>(LocalCluster.builder(3).replicas(0).failureTimeout(NO_FAILOVER)::start);
    private static final Pool<LocalServers> QUORUMS = new Pool<>(() -> LocalServers.start(3));

    private final Supplier<T> start;
    private final Deque<T> idle = new ConcurrentLinkedDeque<>();

    private Pool(Supplier<T> start) {
        this.start = start;
    }

    static Replicated sentinels() {
        LocalSentinels group = SENTINELS.take();
        return new Replicated(group, () -> SENTINELS.takeBack(group));
    }

    static Replicated cluster() {
        LocalCluster cluster = CLUSTERS.take();
        return new Replicated(cluster, () -> CLUSTERS.takeBack(cluster));
    }

    static Quorum quorum() {
        LocalServers servers = QUORUMS.take();
        return new Quorum(servers, () -> QUORUMS.takeBack(servers));
    }

    /** Every class that borrows calls this when it is done. */
    static void closeIdle() {
        for (Pool<?> pool : List.of(SENTINELS, CLUSTERS, QUORUMS)) {
            for (LocalTopology spare = pool.idle.poll(); spare != null; spare = pool.idle.poll()) {
                spare.close();
            }
        }
    }

    private T take() {
        T spare = idle.poll();
        return spare != null ? spare : start.get();
    }

    private void takeBack(T used) {
        used.heal();
        for (LocalRedis server : used.servers()) {
            if ("master".equals(server.info("replication").get("role"))) {
                server.call("FLUSHALL");
                server.call("SCRIPT", "FLUSH");
            }
        }
        idle.push(used);
    }
}
