package dev.latchkey.internal.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.util.List;
import java.util.function.Supplier;

/** Where a caller says that Redis is. Nothing is opened until {@link Redis#connect}. */
public final class Deployment {
    final Supplier<Dialer> dialer;
    final Supplier<List<Server>> seeds;

    private Deployment(Supplier<Dialer> dialer, Supplier<List<Server>> seeds) {
        this.dialer = dialer;
        this.seeds = seeds;
    }

    /** Checks the URL of a server, a cluster node or a Sentinel group. */
    public static Deployment at(String url) {
        Server server = Server.of(RedisUrl.parse(url));
        return new Deployment(Dialer::withOwnThreads, () -> List.of(server));
    }

    /** Uses the client's own address, which Lettuce does not reveal, so only Lettuce can follow it. */
    public static Deployment through(RedisClient client) {
        return new Deployment(() -> Dialer.borrowing(client), () -> List.of(Server.CLIENTS_OWN));
    }

    /** Uses the client's options and threads. Several addresses are nodes of one cluster. */
    public static Deployment through(RedisClient client, List<RedisURI> addresses) {
        List<Server> seeds = addresses.stream().map(Server::of).toList();
        return new Deployment(() -> Dialer.sharing(client), () -> seeds);
    }

    /** Uses the client's nodes, options and threads. */
    public static Deployment through(RedisClusterClient client) {
        return new Deployment(() -> Dialer.sharing(client), () -> nodesOf(client));
    }

    private static List<Server> nodesOf(RedisClusterClient client) {
        try {
            return client.getPartitions().stream()
                    .map(RedisClusterNode::getUri)
                    .map(Server::of)
                    .toList();
        } catch (RuntimeException e) {
            throw ErrorTranslator.ofDial("the cluster", e).toException();
        }
    }
}
