package dev.latchkey.server.doctor;

import dev.latchkey.server.doctor.Finding.Verdict;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.util.ArrayList;
import java.util.List;

/** Visits primaries, and their replicas, whose settings count from the next failover. It only reads. */
final class Examination {
    private final Connections connections;
    private final Rights rights;
    private final Clocks clocks = new Clocks();
    private final List<Finding> findings = new ArrayList<>();

    Examination(Connections connections, Rights rights) {
        this.connections = connections;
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
            Settings.cluster(node).ifPresent(verdict -> findings.add(verdict.on(node.name, "cluster")));
            findings.add(Settings.replicas(node).on(node.name, "replicas"));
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
        Node node = new Node(name, connections.open(server));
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

    private static String name(RedisURI server) {
        return server.getSocket() != null ? server.getSocket() : server.getHost() + ":" + server.getPort();
    }
}
