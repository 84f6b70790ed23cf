package dev.latchkey.server.doctor;

import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.doctor.Finding.Verdict;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Visits every primary behind a URL, and their replicas, whose settings count from the next failover. It only reads. */
final class Examination implements AutoCloseable {
    private static final int PRIMARY_OF_RANGE = 2;

    private final RedisClient client = RedisClient.create();
    private final RedisURI seed;
    private final Rights rights;
    private final Clocks clocks = new Clocks();
    private final List<Finding> findings = new ArrayList<>();

    /** The URL has been checked, since Lettuce would quote a malformed one with its password. */
    Examination(String url, Rights rights) {
        this.seed = RedisURI.create(url.strip());
        this.rights = rights;
        seed.setTimeout(RedisOptions.TIMEOUT);
        client.setOptions(ClientOptions.builder().autoReconnect(false).build());
    }

    List<Finding> run() {
        try {
            primaries().forEach(this::examinePrimary);
        } catch (RedisException e) {
            throw new IllegalStateException("Cannot examine Redis: " + e.getMessage(), e);
        }
        clocks.amongServers().ifPresent(verdict -> findings.add(verdict.on("all servers", "clocks")));
        return findings;
    }

    private Set<InetSocketAddress> primaries() {
        if (!seed.getSentinels().isEmpty()) {
            InetSocketAddress primary = (InetSocketAddress)
                    client.connectSentinel(seed).sync().getMasterAddrByName(seed.getSentinelMasterId());
            return Set.of(address(primary.getHostString(), primary.getPort()));
        }
        Set<InetSocketAddress> primaries = new LinkedHashSet<>();
        Node node = new Node("", client.connect(seed).sync());
        for (Object range : node.ask(RedisCommands::clusterSlots).orElse(List.of())) {
            List<?> primary = (List<?>) ((List<?>) range).get(PRIMARY_OF_RANGE);
            // A node that does not know its own address leaves the host out.
            String host = primary.get(0) instanceof String named && named.length() > 1 ? named : seed.getHost();
            primaries.add(address(host, ((Long) primary.get(1)).intValue()));
        }
        if (primaries.isEmpty() && node.info("cluster_enabled").equals(Optional.of("1"))) {
            findings.add(Verdict.danger(
                            "This is a cluster's node, but it names no slots.",
                            "Assign the slots, or grant the right: ACL SETUSER <user> +cluster|slots")
                    .on(name(address(seed.getHost(), seed.getPort())), "cluster"));
        }
        return primaries.isEmpty() ? Set.of(address(seed.getHost(), seed.getPort())) : primaries;
    }

    private void examinePrimary(InetSocketAddress address) {
        List<Replica> replicas = List.of();
        try {
            Node node = examine(address, name(address));
            findings.add(Settings.replicas(node).on(node.name, "replicas"));
            replicas = Replica.of(node);
        } catch (RedisException e) {
            findings.add(Verdict.danger(unanswered(e), "Start this primary, or let a replica take over.")
                    .on(name(address), "connection"));
        }
        for (Replica replica : replicas) {
            InetSocketAddress at = address(replica.host(), replica.port());
            String name = name(at) + " (replica)";
            try {
                examine(at, name);
            } catch (RedisException e) {
                findings.add(Verdict.unknown(unanswered(e), "Check that it has the primary's settings and users.")
                        .on(name, "connection"));
            }
        }
    }

    private Node examine(InetSocketAddress address, String name) {
        RedisURI uri = RedisURI.Builder.redis(address.getHostString(), address.getPort())
                .withSsl(seed)
                .withAuthentication(seed)
                .withTimeout(RedisOptions.TIMEOUT)
                .build();
        Node node = new Node(name, client.connect(uri).sync());
        findings.add(Settings.version(node).on(name, "version"));
        findings.add(Settings.eviction(node).on(name, "eviction"));
        findings.add(Settings.memory(node).on(name, "memory"));
        findings.add(Settings.persistence(node).on(name, "persistence"));
        findings.add(rights.check(node).on(name, "rights"));
        findings.add(clocks.measure(node).on(name, "clock"));
        return node;
    }

    private static String unanswered(RedisException error) {
        return "It cannot be examined: " + error.getMessage();
    }

    private static InetSocketAddress address(String host, int port) {
        return InetSocketAddress.createUnresolved(host, port);
    }

    private static String name(InetSocketAddress address) {
        return address.getHostString() + ":" + address.getPort();
    }

    /** Closes the connections too. */
    @Override
    public void close() {
        client.shutdown(Duration.ZERO, Duration.ofSeconds(2));
    }
}
