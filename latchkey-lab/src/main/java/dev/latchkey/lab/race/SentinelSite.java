package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.localredis.LocalSentinels;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A primary, one replica and three Sentinels. */
final class SentinelSite implements LockSite {
    /** Long enough that a busy machine causes no failover of its own. */
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(2);

    /** Latchkey's, which is the only one here. */
    private static final Duration GRACE = Duration.ofMillis(2_500);

    private final LocalSentinels group =
            LocalSentinels.builder().failureTimeout(FAILURE_TIMEOUT).start();

    @Override
    public List<String> urls() {
        return List.of(group.url());
    }

    @Override
    public Optional<Hold> hold(Product product) {
        return Hold.on(List.of(group.primary()::call), product);
    }

    @Override
    public void cutReplication() {
        group.awaitHealthy();
        group.replicasOf(group.primary()).forEach(group::cutReplication);
    }

    @Override
    public void failOver() {
        group.killAndFailOver(group.primary());
    }

    @Override
    public Duration grace() {
        return GRACE;
    }

    @Override
    public void heal() {
        group.servers().forEach(group::heal);
    }

    @Override
    public void close() {
        group.close();
    }
}
