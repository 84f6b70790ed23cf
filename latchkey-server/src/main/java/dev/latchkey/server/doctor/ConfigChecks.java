package dev.latchkey.server.doctor;

import dev.latchkey.LatchkeyException;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.doctor.Finding.Verdict;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** The checks of how one server is set up. */
final class ConfigChecks {
    private static final int[] OLDEST = {6, 2};
    private static final long NEARLY_FULL_PERCENT = 80;
    private static final long LAGGING_SECONDS = 5;
    private static final String UPGRADE = "Move to Redis 6.2 or later, or Valkey.";
    private static final String LASTING = " Put the same in redis.conf, or a restart undoes it.";
    private static final String NO_EVICTION = "CONFIG SET maxmemory-policy noeviction." + LASTING;
    private static final String EVERY_WRITE = "CONFIG SET appendonly yes, and CONFIG SET appendfsync always." + LASTING;

    private ConfigChecks() {}

    static Verdict version(Node node) {
        Optional<String> version = node.info("redis_version");
        if (version.isEmpty()) {
            return denied("INFO", "it is Redis 6.2 or later, or Valkey");
        }
        String name = node.info("valkey_version").map("Valkey "::concat).orElse("Redis " + version.get());
        int[] parts = Arrays.stream(version.get().split("\\D+", -1))
                .filter(part -> !part.isEmpty())
                .mapToInt(Integer::parseInt)
                .toArray();
        return Arrays.compare(parts, OLDEST) >= 0
                ? Verdict.ok(name + ".")
                : Verdict.danger(name + " lacks commands that Latchkey uses.", UPGRADE);
    }

    /** Returns a verdict if the library would not connect because the server is too old. Its message has the version. */
    static Optional<Verdict> refusedVersion(LatchkeyException refusal) {
        return Optional.ofNullable(refusal.getMessage())
                .filter(message -> message.contains("it is version "))
                .map(message -> Verdict.danger(message, UPGRADE));
    }

    /**
     * Finds a cluster node that names no slots. An unknown {@code CLUSTER} command is no finding: a proxy may pass on a
     * node's {@code INFO} without supporting it, and Latchkey works through such a proxy.
     */
    static Optional<Verdict> cluster(Node node) {
        if (!node.isClustered()) {
            return Optional.empty();
        }
        boolean namesNone =
                node.askOr(redis -> redis.clusterSlots().isEmpty(), refusal -> refusal.startsWith("NOPERM"));
        return namesNone
                ? Optional.of(Verdict.danger(
                        "This is a cluster's node, but it names no slots.",
                        "Assign the slots, or grant the right: ACL SETUSER <user> +cluster|slots"))
                : Optional.empty();
    }

    static Verdict eviction(Node node) {
        Optional<String> policy = node.infoOrConfig("maxmemory_policy", "maxmemory-policy");
        if (policy.isEmpty()) {
            return denied("INFO and CONFIG", "maxmemory-policy is noeviction");
        } else if (policy.get().equals("noeviction")) {
            return Verdict.ok("Keys are never evicted.");
        }
        boolean unlimited = node.infoOrConfig("maxmemory", "maxmemory").equals(Optional.of("0"));
        if (policy.get().startsWith("allkeys")) {
            String risk =
                    policy.get() + " can drop locks and stock, so Latchkey refuses to take locks and create sales";
            return unlimited
                    ? Verdict.warning(risk + " once maxmemory is set.", NO_EVICTION)
                    : Verdict.danger(risk + ".", NO_EVICTION);
        }
        return unlimited
                ? Verdict.ok("Without a maxmemory, " + policy.get() + " evicts nothing.")
                : Verdict.warning(
                        policy.get() + " can drop a held lock's key. The lock stays exclusive between Latchkey clients,"
                                + " but not against other libraries. Stock is safe.",
                        NO_EVICTION);
    }

    static Verdict memory(Node node) {
        Optional<Long> used = node.info("used_memory").map(Long::parseLong);
        Optional<Long> limit = node.infoOrConfig("maxmemory", "maxmemory").map(Long::parseLong);
        if (used.isEmpty() || limit.isEmpty()) {
            return denied("INFO", "its memory has room");
        } else if (limit.get() == 0) {
            return Verdict.ok(Formats.number(used.get() >> 20) + " MB in use, with no limit.");
        }
        long percent = 100 * used.get() / limit.get();
        String detail = percent + "% of maxmemory is in use.";
        String fix = "Raise maxmemory, or purge sales that have ended.";
        if (percent >= 100) {
            return Verdict.danger(detail + " New locks and orders are refused, or keys evicted.", fix);
        }
        return percent >= NEARLY_FULL_PERCENT ? Verdict.warning(detail, fix) : Verdict.ok(detail);
    }

    static Verdict persistence(Node node) {
        Optional<Boolean> logsWrites =
                node.infoOrConfig("aof_enabled", "appendonly").map(List.of("1", "yes")::contains);
        if (node.info("aof_last_write_status").equals(Optional.of("err"))
                || node.info("rdb_last_bgsave_status").equals(Optional.of("err"))) {
            return Verdict.danger(
                    "The last write to disk failed, and Redis may be refusing writes.",
                    "Read Redis's log, and check the room and rights in its data folder.");
        } else if (logsWrites.isEmpty()) {
            return denied("INFO and CONFIG", "appendonly is yes");
        } else if (!logsWrites.get()) {
            return node.config("save").equals(Optional.of(""))
                    ? Verdict.danger(
                            "Nothing is saved: a restart loses every sale, and only a ledger brings them back.",
                            EVERY_WRITE)
                    : Verdict.warning(
                            "Writes are not logged: a crash loses all since any last snapshot, so every restart suspends each sale until it is recovered.",
                            EVERY_WRITE);
        }
        Optional<String> sync = node.config("appendfsync");
        if (sync.isEmpty()) {
            return denied("CONFIG", "appendfsync is always; appendonly is yes");
        }
        return sync.get().equals("always")
                ? duringRewrites(node)
                : Verdict.warning(
                        "With appendfsync " + sync.get() + ", a power cut loses the last "
                                + (sync.get().equals("everysec") ? "second" : "half minute")
                                + " of orders. The sale is suspended only if a client or the ledger has seen them and lives on.",
                        "CONFIG SET appendfsync always." + LASTING);
    }

    private static Verdict duringRewrites(Node node) {
        Optional<String> skipsSync = node.config("no-appendfsync-on-rewrite");
        if (skipsSync.isEmpty()) {
            return denied("CONFIG", "no-appendfsync-on-rewrite is no");
        }
        return skipsSync.get().equals("no")
                ? Verdict.ok("Every write is on disk before it is answered.")
                : Verdict.warning(
                        "no-appendfsync-on-rewrite suspends appendfsync always while Redis rewrites its log or saves a"
                                + " snapshot, so a power cut then loses up to the last half minute of orders.",
                        "CONFIG SET no-appendfsync-on-rewrite no." + LASTING);
    }

    static Verdict replicas(Node node) {
        if (node.info("role").isEmpty()) {
            return denied("INFO", "it has a replica");
        } else if (!node.info("role").get().equals("master")) {
            return Verdict.danger(
                    "This is a replica, which takes no writes.", "Give the URL of the primary or Sentinel.");
        }
        List<Replica> replicas = Replica.of(node);
        long behind = replicas.stream()
                .filter(replica -> !replica.online() || replica.lagSeconds() > LAGGING_SECONDS)
                .count();
        if (replicas.isEmpty()) {
            return Verdict.warning(
                    "No replica: if this machine fails, locks and sales stop.",
                    "Add a replica under Sentinel or Cluster. Clients wait for it by default.");
        } else if (behind > 0) {
            return Verdict.warning(
                    behind + " of " + Formats.count(replicas.size(), "replica") + " not up to date.",
                    "Check the replicas' logs and network. Clients go on without a silent replica, so promoting it would lose orders and suspend their sales.");
        }
        return Verdict.ok(Formats.count(replicas.size(), "replica")
                + " attached. By default, a write counts only once it is replicated.");
    }

    private static Verdict denied(String commands, String what) {
        return Verdict.unknown(
                "The server denies " + commands + ".",
                "Check as an administrator, or with your provider, that " + what + ".");
    }
}
