package dev.latchkey.localredis;

import static dev.latchkey.localredis.Poller.check;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;

/**
 * Sets up, breaks and checks the links between servers, without a proxy.
 *
 * <p>Replicas and Sentinels log in as an ACL user of their own. Giving a replica a wrong user name stops it from
 * syncing. Taking that user's rights away on a server makes it refuse its peers while it still serves clients. Both
 * changes are written to the server's config file, so they last through a restart.
 */
final class Replication {
    static final String PEER = "peer";

    private static final String ACK_WAIT_MILLIS = "200";

    private Replication() {}

    static LocalRedis.Builder newServer() {
        return LocalTopology.loggingWrites()
                .config("user", PEER, "on", "nopass", "~*", "&*", "+@all")
                .config("masteruser", PEER)
                .config("masterauth", "any")
                .config("repl-diskless-sync-delay", "0")
                .config("enable-debug-command", "local");
    }

    static boolean isPrimary(LocalRedis server) {
        return "master".equals(server.info("replication").get("role"));
    }

    static void allowSyncing(LocalRedis server, boolean allowed) {
        server.call("CONFIG", "SET", "masteruser", allowed ? PEER : "nobody");
        server.call("CONFIG", "REWRITE");
    }

    static void admitPeers(LocalRedis server, boolean admitted) {
        server.call("ACL", "SETUSER", PEER, admitted ? "+@all" : "-@all");
        server.call("CLIENT", "KILL", "USER", PEER);
        server.call("CONFIG", "REWRITE");
    }

    /** Throws unless the replicas follow this primary and acknowledge what it sends now. */
    static void checkInSync(LocalRedis primary, List<LocalRedis> replicas) {
        check(isPrimary(primary), primary + " is not a primary");
        for (LocalRedis replica : replicas) {
            Map<String, String> link = replica.info("replication");
            check(
                    Integer.toString(primary.port()).equals(link.get("master_port"))
                            && "up".equals(link.get("master_link_status")),
                    replica + " is not in sync with " + primary);
            checkLogIsComplete(replica);
        }
        checkLogIsComplete(primary);
        try (RespConnection connection = new RespConnection(primary.port(), UTF_8)) {
            // This advances the replication stream as a write does, and touches no key.
            connection.call("DEBUG", "REPLICATE", "PING");
            String count = Integer.toString(replicas.size());
            check(
                    connection.call("WAIT", count, ACK_WAIT_MILLIS).equals(count),
                    "a replica of " + primary + " does not acknowledge");
        }
    }

    /** After a full sync, a server that is killed before it has rewritten its log comes back with its older data. */
    private static void checkLogIsComplete(LocalRedis server) {
        Map<String, String> log = server.info("persistence");
        check(
                "0".equals(log.get("aof_rewrite_in_progress")) && "0".equals(log.get("aof_rewrite_scheduled")),
                server + " is rewriting its append-only file");
    }
}
