package dev.latchkey.testing;

import static java.time.Duration.ofDays;

import dev.latchkey.QuorumLocks;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalServers;
import java.util.List;

/** Independent servers, trusted from their start. */
public record Quorum(LocalServers servers, Runnable onClose) implements Topology {
    public static Quorum of(LocalServers servers) {
        return new Quorum(servers, servers::close);
    }

    @Override
    public QuorumLocks connect(Settings settings) {
        QuorumLocks.Builder builder = QuorumLocks.builder(servers.urls());
        settings.maxHold().ifPresent(builder::maxHold);
        if (settings.allowEviction()) {
            builder.allowEviction(true);
        }
        return builder.lease(settings.lease())
                .timeout(settings.timeout())
                .maxLease(ofDays(30))
                .restartGuard(false)
                .shutdownWait(settings.shutdownWait())
                .connect();
    }

    @Override
    public List<LocalRedis> primaries() {
        return servers.servers();
    }

    @Override
    public int copiesOfALock() {
        return primaries().size() / 2 + 1;
    }

    @Override
    public void close() {
        onClose.run();
    }
}
