package dev.latchkey.localredis;

import static dev.latchkey.localredis.Poller.check;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A primary and its replicas, watched by three Sentinels of which two must agree. Needs Redis 7.0 or later. */
public final class LocalSentinels extends ReplicatedTopology {
    /** The name under which the Sentinels know the primary. */
    public static final String NAME = "latchkey";

    private static final int SENTINELS = 3;
    private static final String QUORUM = "2";
    private static final String USUAL_PUBLISH_MILLIS = "2000";
    private static final String QUICK_PUBLISH_MILLIS = "200";

    /** During a failover, a Sentinel reads the replicas' state only once a second. */
    private static final int FAILOVER_MARGIN_MILLIS = 2_000;

    /**
     * Shortens a Sentinel's periods. By default it takes 10 s to see a change of role, and stays in TILT mode for 30 s
     * after it was frozen. It promotes only a replica whose state it has read within five ping periods, so five of them
     * must exceed a second.
     */
    private static final String[] SHORTEN_PERIODS = {
        "SENTINEL",
        "DEBUG",
        "ping-period",
        "250",
        "info-period",
        "400",
        "publish-period",
        QUICK_PUBLISH_MILLIS,
        "ask-period",
        "200",
        "tilt-period",
        "500"
    };

    private final List<LocalRedis> sentinels = new ArrayList<>();

    private LocalSentinels(TopologySettings settings) {
        super(settings);
    }

    /** Starts a primary, one replica and the Sentinels, and waits until they are healthy. */
    public static LocalSentinels start() {
        return builder().start();
    }

    /** Begins a group with settings of its own. */
    public static TopologyBuilder<LocalSentinels> builder() {
        return new TopologyBuilder<>(settings -> {
            LocalSentinels group = new LocalSentinels(settings);
            group.launch(() -> group.startAll(settings.extraConfig()));
            return group;
        });
    }

    /** The {@code redis-sentinel://} URL that lists all Sentinels and ends in {@code #latchkey}. */
    @Override
    public String url() {
        return sentinels.stream()
                .map(sentinel -> Loopback.HOST + ":" + sentinel.port())
                .collect(joining(",", "redis-sentinel://", "#" + NAME));
    }

    /** The Sentinels, which can be killed, frozen and restarted too. */
    public List<LocalRedis> sentinels() {
        return List.copyOf(sentinels);
    }

    /** The primary that most of the running Sentinels name now. */
    public LocalRedis primary() {
        List<LocalRedis> named = namedPrimaries();
        return Collections.max(named, Comparator.comparingInt(server -> Collections.frequency(named, server)));
    }

    @Override
    public LocalRedis primaryOf(String key) {
        return primary();
    }

    private void startAll(LocalRedis.Builder extraConfig) {
        LocalRedis primary = startServer(Replication.newServer().configOf(extraConfig));
        String port = Integer.toString(primary.port());
        for (int i = 1; i < shardSize; i++) {
            startServer(Replication.newServer()
                    .config("replicaof", Loopback.HOST, port)
                    .configOf(extraConfig));
        }
        long timeoutMillis = failureTimeout.toMillis();
        LocalRedis.Builder sentinel = LocalRedis.builder()
                .sentinel(SHORTEN_PERIODS)
                .config("sentinel", "monitor", NAME, Loopback.HOST, port, QUORUM)
                .config("sentinel", "auth-user", NAME, Replication.PEER)
                .config("sentinel", "auth-pass", NAME, "any")
                .config("sentinel", "parallel-syncs", NAME, Integer.toString(shardSize))
                .config("sentinel", "down-after-milliseconds", NAME, Long.toString(timeoutMillis))
                .config("sentinel", "failover-timeout", NAME, Long.toString(timeoutMillis + FAILOVER_MARGIN_MILLIS));
        for (int i = 0; i < SENTINELS; i++) {
            sentinels.add(startProcess(sentinel));
        }
    }

    @Override
    void checkHealthy() {
        LocalRedis primary = agreedPrimary(servers().get(0));
        Replication.checkInSync(primary, replicasOf(primary));
        String port = Integer.toString(primary.port());
        for (LocalRedis sentinel : sentinels) {
            check("0".equals(sentinel.info("sentinel").get("sentinel_tilt")), sentinel + " distrusts its clock");
            checkSees(sentinel, "MASTER", 1, Map.of("flags", "master", "port", port, "role-reported", "master"));
            checkSees(sentinel, "SENTINELS", SENTINELS - 1, Map.of("flags", "sentinel"));
            checkSees(
                    sentinel,
                    "REPLICAS",
                    shardSize - 1,
                    Map.of("flags", "slave", "master-port", port, "master-link-status", "ok"));
        }
    }

    /** Throws unless the Sentinel lists this many instances of a kind, all with these fields. */
    private static void checkSees(LocalRedis sentinel, String kind, int count, Map<String, String> fields) {
        List<String> words = sentinel.call("SENTINEL", kind, NAME).lines().toList();
        fields.forEach((field, expected) -> {
            List<String> found = IntStream.range(0, words.size() / 2)
                    .filter(pair -> words.get(2 * pair).equals(field))
                    .mapToObj(pair -> words.get(2 * pair + 1))
                    // Valkey keeps this note of another Sentinel's last opinion after the primary is back.
                    .map(value -> value.replace(",master_down", ""))
                    .toList();
            check(
                    found.equals(Collections.nCopies(count, expected)),
                    sentinel + " lists " + kind + " with " + field + " " + found);
        });
    }

    @Override
    LocalRedis agreedPrimary(LocalRedis member) {
        List<LocalRedis> named = namedPrimaries();
        check(Set.copyOf(named).size() == 1, "the Sentinels name different primaries: " + named);
        return named.get(0);
    }

    private List<LocalRedis> namedPrimaries() {
        return runningSentinels().stream()
                .map(sentinel -> sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME))
                .map(address -> serverAt(Integer.parseInt(address.substring(address.indexOf('\n') + 1))))
                .toList();
    }

    private List<LocalRedis> runningSentinels() {
        List<LocalRedis> running =
                sentinels.stream().filter(LocalRedis::isRunning).toList();
        check(!running.isEmpty(), "No Sentinel is running; heal one first");
        return running;
    }

    /**
     * Restores the usual publish period during the failover. While the old primary is up, a Sentinel that has not heard
     * of the failover demotes the new one after four publish periods. The leader can take a second to announce it, so
     * with the short period all Sentinels could end up naming a replica as primary for good.
     */
    @Override
    LocalRedis plannedFailover(LocalRedis primary) {
        setPublishPeriod(USUAL_PUBLISH_MILLIS);
        try {
            return requestFailover(primary);
        } finally {
            setPublishPeriod(QUICK_PUBLISH_MILLIS);
        }
    }

    private void setPublishPeriod(String millis) {
        runningSentinels().forEach(sentinel -> sentinel.call("SENTINEL", "DEBUG", "publish-period", millis));
    }

    private LocalRedis requestFailover(LocalRedis primary) {
        LocalRedis sentinel = runningSentinels().get(0);
        return poller.get("a successor to " + primary, () -> {
            // A Sentinel may refuse or abandon a failover, and is then asked again.
            String state = sentinel.call("SENTINEL", "MASTER", NAME);
            if (state.contains("\nport\n" + primary.port() + "\n") && !state.contains("failover_in_progress")) {
                sentinel.call("SENTINEL", "FAILOVER", NAME);
            }
            return successorOf(primary);
        });
    }

    /**
     * Makes the replica leave its primary and name it again, in one transaction, which resets the age of its link.
     * Sentinels never promote a replica whose link has been down for ten failure timeouts, but a link that was never up
     * has no age. The transaction cannot undo a concurrent promotion, because a Sentinel closes the connections of a
     * server that it promotes.
     */
    @Override
    void dropLinkToPrimary(LocalRedis server) {
        try (RespConnection connection = new RespConnection(server.port(), UTF_8)) {
            Map<String, String> link = RespConnection.fields(connection.call("INFO", "replication"));
            if (link.containsKey("master_port")) {
                connection.call("MULTI");
                connection.call("REPLICAOF", "NO", "ONE");
                connection.call("REPLICAOF", Loopback.HOST, requireNonNull(link.get("master_port")));
                connection.call("EXEC");
            }
        }
    }
}
