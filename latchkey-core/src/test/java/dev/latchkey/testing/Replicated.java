package dev.latchkey.testing;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.ReplicatedTopology;
import java.util.List;

/** A Sentinel group or a cluster. */
public record Replicated(ReplicatedTopology servers, Runnable onClose) implements Topology {
    public Replicated(ReplicatedTopology servers) {
        this(servers, servers::close);
    }

    @Override
    public Latchkey connect(Settings settings) {
        return settings.connect(Latchkey.builder(servers.url()));
    }

    @Override
    public List<LocalRedis> primaries() {
        if (servers instanceof LocalCluster cluster) {
            // Without replicas no node need be asked, which matters while all are frozen.
            return cluster.replicasOf(cluster.servers().get(0)).isEmpty() ? cluster.servers() : cluster.primaries();
        }
        return List.of(((LocalSentinels) servers).primary());
    }

    @Override
    public void close() {
        onClose.run();
    }
}
