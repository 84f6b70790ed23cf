package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.localredis.LocalServers;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Five independent servers. One that is killed comes back empty, like a replica that has seen nothing. */
final class QuorumSite implements LockSite {
    private static final int SERVERS = 5;
    private static final Duration SPREAD_LIMIT = Duration.ofSeconds(5);

    private final LocalServers group = LocalServers.start(SERVERS);

    @Override
    public List<String> urls() {
        return group.urls();
    }

    @Override
    public Optional<Hold> hold(Product product) {
        return Hold.on(
                group.servers().stream()
                        .<Hold.Server>map(server -> server::call)
                        .toList(),
                product);
    }

    @Override
    public void cutReplication() {
        // Nothing is replicated between these servers.
    }

    /** A grant needs only a majority, and the other servers' keys can come later. */
    @Override
    public void awaitSpread(Product product) {
        long startNanos = System.nanoTime();
        while (hold(product).filter(hold -> hold.votes().size() < SERVERS).isPresent()
                && System.nanoTime() - startNanos < SPREAD_LIMIT.toNanos()) {
            Crowd.pause(Duration.ofMillis(5));
        }
    }

    @Override
    public void failOver() {
        group.servers().get(0).restartEmpty();
    }

    @Override
    public void heal() {
        group.heal();
    }

    @Override
    public void close() {
        group.close();
    }
}
