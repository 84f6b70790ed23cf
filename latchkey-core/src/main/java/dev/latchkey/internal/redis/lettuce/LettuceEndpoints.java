package dev.latchkey.internal.redis.lettuce;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Endpoints;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.resource.ClientResources;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which a caller can say where Redis is. Each checks its arguments at once, and returns a supplier, so that no
 * thread starts before the client connects.
 */
public final class LettuceEndpoints implements Endpoints {
    private final LettuceDialer dialer;
    private final Supplier<List<LettuceAddress>> seeds;
    private final Optional<RedisURI> sentinels;

    private LettuceEndpoints(LettuceDialer dialer, Supplier<List<LettuceAddress>> seeds, Optional<RedisURI> sentinels) {
        this.dialer = dialer;
        this.seeds = seeds;
        this.sentinels = sentinels;
    }

    /** Checks the URL of a server, a cluster node or a Sentinel group. */
    public static Supplier<Endpoints> at(String url) {
        return of(LettuceDialer::withOwnThreads, List.of(RedisUrl.parse(url)));
    }

    /** Uses threads of its own, with these options and with the resolvers and the Netty customizer of these resources. */
    public static Supplier<Endpoints> at(
            List<RedisURI> addresses, ClientOptions options, @Nullable ClientResources network) {
        return of(() -> LettuceDialer.withOwnThreads(options.mutate(), network), addresses);
    }

    /** Uses the client's own address, which Lettuce does not reveal, so only Lettuce can follow it. */
    public static Supplier<Endpoints> through(RedisClient client) {
        return () -> new LettuceEndpoints(
                LettuceDialer.borrowing(client), () -> List.of(LettuceAddress.CLIENTS_OWN), Optional.empty());
    }

    /** Uses the client's options and threads. Several addresses are nodes of one cluster. */
    public static Supplier<Endpoints> through(RedisClient client, List<RedisURI> addresses) {
        return of(() -> LettuceDialer.sharing(client), addresses);
    }

    /** Uses the client's nodes, options and threads. */
    public static Supplier<Endpoints> through(RedisClusterClient client) {
        return () -> new LettuceEndpoints(LettuceDialer.sharing(client), () -> nodesOf(client), Optional.empty());
    }

    /** Checks the URLs of a quorum. It refuses a malformed one, a Sentinel group, and an address that comes twice. */
    public static Supplier<Endpoints> ofQuorum(List<String> urls) {
        Map<String, RedisURI> byName = new LinkedHashMap<>();
        for (String url : urls) {
            RedisURI uri = RedisUrl.parse(url);
            if (!uri.getSentinels().isEmpty()) {
                throw new IllegalArgumentException("A quorum takes the URLs of single servers, not of Sentinels.");
            }
            String name = LettuceAddress.of(uri).name();
            if (byName.put(name, uri) != null) {
                throw new IllegalArgumentException("Two of the quorum's URLs name the same server, " + name
                        + ". List each server once; another database number does not make it independent.");
            }
        }
        return of(LettuceDialer::withOwnThreads, List.copyOf(byName.values()));
    }

    private static Supplier<Endpoints> of(Supplier<LettuceDialer> dialer, List<RedisURI> uris) {
        List<LettuceAddress> seeds = uris.stream().map(LettuceAddress::of).toList();
        Optional<RedisURI> sentinels =
                Optional.of(uris.get(0)).filter(uri -> !uri.getSentinels().isEmpty());
        return () -> new LettuceEndpoints(dialer.get(), () -> seeds, sentinels);
    }

    private static List<LettuceAddress> nodesOf(RedisClusterClient client) {
        try {
            return client.getPartitions().stream()
                    .map(RedisClusterNode::getUri)
                    .map(LettuceAddress::of)
                    .toList();
        } catch (RuntimeException e) {
            throw ErrorTranslator.ofDial("the cluster", LettuceErrors.translate(e))
                    .toException();
        }
    }

    /** Returns copies of the URIs of those servers whose address is known, with credentials, database and TLS. */
    public static List<RedisURI> urisOf(List<Server> servers) {
        return servers.stream()
                .flatMap(server -> ((LettuceServer) server).uri().stream())
                .map(uri -> RedisURI.builder(uri).build())
                .toList();
    }

    @Override
    public List<Server> seeds() {
        return seeds.get().stream()
                .<Server>map(address -> new LettuceServer(dialer, address))
                .toList();
    }

    @Override
    public Optional<SentinelGroup> sentinelGroup() {
        return sentinels.map(group -> {
            String givenHost = Objects.toString(group.getSentinels().get(0).getHost(), "");
            return new SentinelGroup(
                    group.getSentinelMasterId(),
                    group.getSentinels().stream()
                            .map(sentinel -> LettuceServer.sentinel(dialer, sentinel, group))
                            .toList(),
                    new LettuceServer(dialer, LettuceAddress.of(group).foundFrom(givenHost)));
        });
    }

    @Override
    public void close() {
        dialer.close();
    }
}
