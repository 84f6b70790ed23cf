package dev.latchkey.testing;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.ReplicatedTopology;
import java.util.List;
import java.util.OptionalInt;

/** A Sentinel group or a cluster, whose clients are built with this choice of replicas, or with the default. */
public record Replicated(ReplicatedTopology servers, OptionalInt replicas, Runnable onClose) implements Topology {
    public Replicated(ReplicatedTopology servers) {
        this(servers, OptionalInt.empty(), servers::close);
    }

    @Override
    public Latchkey connect(Settings settings) {
        Latchkey.Builder builder = Latchkey.builder(servers.url());
        replicas.ifPresent(builder::replicas);
        return settings.connect(builder);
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
