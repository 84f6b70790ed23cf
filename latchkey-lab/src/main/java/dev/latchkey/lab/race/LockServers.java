package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.localredis.LocalTopology;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Servers that keep one cell's lock, apart from the stock, and that can be made to fail. */
record LockServers(LocalTopology group, List<String> urls, Duration grace) implements AutoCloseable {
    private static final int QUORUM_SERVERS = 5;
    private static final Duration SPREAD_LIMIT = Duration.ofSeconds(5);

    /** Long enough that a busy machine causes no failover of its own. */
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(2);

    /** For this long after a promotion Latchkey keeps everyone out, whether the lock is held or not. */
    private static final Duration PROMOTION_GRACE = Duration.ofMillis(2_500);

    /** A primary, one replica and three Sentinels. */
    static LockServers sentinel() {
        LocalSentinels group =
                LocalSentinels.builder().failureTimeout(FAILURE_TIMEOUT).start();
        return new LockServers(group, List.of(group.url()), PROMOTION_GRACE);
    }

    /** Independent servers, between which nothing is replicated. */
    static LockServers quorum() {
        LocalServers group = LocalServers.start(QUORUM_SERVERS);
        return new LockServers(group, group.urls(), Duration.ZERO);
    }

    Optional<Hold> hold(Product product) {
        List<LocalRedis> primaries = group instanceof LocalSentinels one ? List.of(one.primary()) : group.servers();
        return Hold.on(primaries.stream().map(LockServers::evaluator).toList(), product);
    }

    /** Lets the replica, if there is one, catch up, and keeps everything after that from it. */
    void cutReplication() {
        if (group instanceof LocalSentinels sentinels) {
            sentinels.awaitHealthy();
            sentinels.replicasOf(sentinels.primary()).forEach(sentinels::cutReplication);
        }
    }

    /** Kills a server, and returns once one that has not seen the lock stands in its place. */
    void failOver() {
        if (group instanceof LocalSentinels sentinels) {
            sentinels.killAndFailOver(sentinels.primary());
        } else {
            group.servers().get(0).restartEmpty();
        }
    }

    /** Waits until a lock that was just granted is on every primary. A quorum grants it once a majority have it. */
    void awaitSpread(Product product) throws InterruptedException {
        long startNanos = System.nanoTime();
        while (hold(product).filter(hold -> hold.votes().size() < urls.size()).isPresent()
                && System.nanoTime() - startNanos < SPREAD_LIMIT.toNanos()) {
            Thread.sleep(5);
        }
    }

    @Override
    public void close() {
        group.close();
    }

    private static Hold.Server evaluator(LocalRedis server) {
        return (script, key) -> server.call("EVAL", script, "1", key);
    }
}
