package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a server's {@code INFO} says about how it may lose data. */
public record ServerInfo(Map<String, String> fields) {
    /** Stands for a server that refuses {@code INFO}. */
    public static final ServerInfo DENIED = new ServerInfo(Map.of());

    private static final Pattern ONLINE_REPLICA = Pattern.compile("state=online,offset=(\\d+)");

    /** The name under which {@code latchkey-local-redis} keeps the settings of a server that has never had any data. */
    private static final String NEW_SERVERS_CONFIG = "/latchkey-first-start.conf";

    /** No line of {@code INFO} has a colon in its name. */
    private static final String BEHIND_PROXY = ":behind-proxy";

    public static ServerInfo parse(String text) {
        return DENIED.updatedBy(text);
    }

    /** Returns this with the sections that the text has replaced, and with only the replicas that it lists. */
    public ServerInfo updatedBy(String text) {
        Map<String, String> updated = new HashMap<>(fields);
        updated.keySet().removeIf(name -> name.startsWith("slave"));
        text.lines().forEach(line -> {
            int colon = line.indexOf(':');
            if (colon > 0) {
                updated.put(line.substring(0, colon), line.substring(colon + 1).strip());
            }
        });
        return new ServerInfo(updated);
    }

    /** Returns the id that the process chose when it started, or "" if the server does not tell. */
    public String runId() {
        return text("run_id");
    }

    /** Returns only what can be taken to hold for all the servers behind a proxy, of which one has said this. */
    public ServerInfo behindProxy() {
        Map<String, String> common = new HashMap<>(fields);
        common.keySet().retainAll(Set.of("redis_version", "maxmemory", "maxmemory_policy"));
        common.put(BEHIND_PROXY, "1");
        return new ServerInfo(common);
    }

    public boolean isBehindProxy() {
        return fields.containsKey(BEHIND_PROXY);
    }

    /** Returns "" if the server does not tell. */
    public String version() {
        return text("redis_version");
    }

    public boolean isReplica() {
        return text("role").equals("slave");
    }

    public boolean isLoading() {
        return text("loading").equals("1");
    }

    public boolean isClusterNode() {
        return text("cluster_enabled").equals("1");
    }

    /** Returns a lower bound. Redis subtracts whole seconds, so the true uptime can be almost a second less. */
    public long uptimeNanos() {
        return SECONDS.toNanos(Math.max(0, number("uptime_in_seconds") - 1));
    }

    public boolean isKnownToBeNew() {
        return text("config_file").endsWith(NEW_SERVERS_CONFIG);
    }

    /** Returns the id of the history that this server took over, or "-". Redis drops it after an hour without replicas. */
    public String promotionId() {
        return text("master_replid2").matches("0*") ? "-" : text("master_replid2");
    }

    /** Returns whether this describes the same process, with no promotion in between. */
    public boolean continues(ServerInfo earlier) {
        return runId().equals(earlier.runId())
                && isReplica() == earlier.isReplica()
                && (promotionId().equals("-") || promotionId().equals(earlier.promotionId()));
    }

    /** Returns whether the server started as a primary without an append-only file, so from a snapshot at best. */
    public boolean startedFromSnapshot() {
        // Since Redis 7 a snapshot sets the promotion id too, but only a former replica has received a stream.
        boolean wasReplica = fields.containsKey("total_net_repl_input_bytes")
                ? number("total_net_repl_input_bytes") > 0
                : !promotionId().equals("-");
        return text("aof_enabled").equals("0") && !wasReplica;
    }

    /** Returns the {@code maxmemory-policy}, or {@code noeviction} if there is no limit to reach. */
    public String evictionPolicy() {
        return number("maxmemory") == 0 ? "noeviction" : text("maxmemory_policy");
    }

    /** Returns whether the server has had a replica, or been one, within about an hour. */
    public boolean hasReplicated() {
        return text("repl_backlog_active").equals("1");
    }

    public long replicationOffset() {
        return number("master_repl_offset");
    }

    /** Returns how many replicas are attached and have acknowledged this offset. */
    public int replicasAt(long offset) {
        int count = 0;
        for (int i = 0; fields.containsKey("slave" + i); i++) {
            Matcher replica = ONLINE_REPLICA.matcher(text("slave" + i));
            count += replica.find() && Long.parseLong(replica.group(1)) >= offset ? 1 : 0;
        }
        return count;
    }

    private String text(String name) {
        return fields.getOrDefault(name, "");
    }

    private long number(String name) {
        return text(name).matches("\\d{1,18}") ? Long.parseLong(text(name)) : 0;
    }
}
