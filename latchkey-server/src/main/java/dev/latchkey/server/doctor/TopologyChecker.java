package dev.latchkey.server.doctor;

import dev.latchkey.server.doctor.Finding.Verdict;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs the checks on each primary, and on its replicas too, since a failover can promote any of them. It only reads.
 */
final class TopologyChecker {
    private final NodeConnector connector;
    private final RightsCheck rights;
    private final ClockCheck clocks = new ClockCheck();
    private final List<Finding> findings = new ArrayList<>();

    TopologyChecker(NodeConnector connector, RightsCheck rights) {
        this.connector = connector;
        this.rights = rights;
    }

    List<Finding> run(List<RedisURI> primaries) {
        primaries.forEach(this::examinePrimary);
        clocks.amongServers().ifPresent(verdict -> findings.add(verdict.on("all servers", "clocks")));
        return findings;
    }

    private void examinePrimary(RedisURI primary) {
        List<Replica> replicas = List.of();
        try {
            Node node = examine(primary, name(primary));
            ConfigChecks.cluster(node).ifPresent(verdict -> findings.add(verdict.on(node.name, "cluster")));
            findings.add(ConfigChecks.replicas(node).on(node.name, "replicas"));
            replicas = Replica.of(node);
        } catch (RedisException e) {
            findings.add(Verdict.danger(unanswered(e), "Start this primary, or let a replica take over.")
                    .on(name(primary), "connection"));
        }
        for (Replica replica : replicas) {
            RedisURI at = RedisURI.Builder.redis(replica.host(), replica.port())
                    .withSsl(primary)
                    .withAuthentication(primary)
                    .build();
            String name = name(at) + " (replica)";
            try {
                examine(at, name);
            } catch (RedisException e) {
                findings.add(Verdict.unknown(unanswered(e), "Check that it has the primary's settings and users.")
                        .on(name, "connection"));
            }
        }
    }

    private Node examine(RedisURI server, String name) {
        Node node = new Node(name, connector.open(server));
        findings.add(ConfigChecks.version(node).on(name, "version"));
        findings.add(ConfigChecks.eviction(node).on(name, "eviction"));
        findings.add(ConfigChecks.memory(node).on(name, "memory"));
        findings.add(ConfigChecks.persistence(node).on(name, "persistence"));
        findings.add(rights.check(node).on(name, "rights"));
        findings.add(clocks.measure(node).on(name, "clock"));
        return node;
    }

    private static String unanswered(RedisException error) {
        return "It cannot be examined: " + error.getMessage();
    }

    private static String name(RedisURI server) {
        return server.getSocket() != null ? server.getSocket() : server.getHost() + ":" + server.getPort();
    }
}
