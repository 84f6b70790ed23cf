package dev.latchkey.examples;

import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.Lease;
import java.time.Duration;
import java.util.List;

/** An acknowledged lock outlives its primary, and a quorum goes on without one of its servers. */
public final class FailoverExample {
    private static final Duration WAIT = Duration.ofSeconds(10);

    private FailoverExample() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (LocalSentinels group = LocalSentinels.builder()
                        .failureTimeout(Duration.ofSeconds(2))
                        .start();
                LocalServers servers = LocalServers.start(3, server -> server.config("appendfsync", "always"))) {
            String url = group.url();
            List<String> urls = servers.urls();

            // Default: one server, a Sentinel group, or any node of a cluster
            Latchkey plain = Latchkey.connect(url);

            // Strict: nothing counts until a replica has it, even while none is left
            Latchkey acknowledged = Latchkey.builder(url).replicas(1).connect();

            // Locks only, on a majority of independent servers
            QuorumLocks quorum = QuorumLocks.connect(urls);

            try (plain;
                    acknowledged;
                    quorum;
                    // Its calls wait out the failover and the grace period after it, for which 3 s can be too short.
                    Latchkey rival = Latchkey.builder(url).timeout(WAIT).connect()) {
                try (Lease lease = acknowledged.lock("product:42").acquire(WAIT)) {
                    group.killAndFailOver(group.primary());
                    boolean alone = lease.isValid()
                            && rival.lock("product:42").tryAcquire().isEmpty();
                    System.out.println("Still the only holder after a failover: " + alone);
                }
                servers.servers().get(0).kill();
                try (Lease lease = quorum.lock("product:42").acquire(WAIT)) {
                    System.out.println("Granted by two of three servers: " + lease.isValid());
                }
            }
        }
    }
}
