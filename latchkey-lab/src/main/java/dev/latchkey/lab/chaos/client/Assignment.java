package dev.latchkey.lab.chaos.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What a client is told when it starts.
 *
 * @param url where the values and the sale are, and the locks too unless there is a quorum
 * @param quorum the URLs of the quorum's proxies, or none
 * @param proxies by a server's port, that of the proxy through which this client reaches it
 */
public record Assignment(
        String name,
        long seed,
        String url,
        List<String> quorum,
        Map<Integer, Integer> proxies,
        int replicas,
        boolean fencing) {
    /** The locks that all clients compete for. */
    public static final List<String> LOCKS = List.of("left", "right");

    /** The name of the sale that all clients buy from. */
    public static final String SALE = "chaos";

    /** The sale's units by SKU. The scarce one sells out early in a run. */
    public static final Map<String, Long> STOCK = Map.of("common", 10_000_000L, "plain", 10_000_000L, "scarce", 100L);

    /** Short, so that a short fault outlasts it. */
    static final Duration LEASE = Duration.ofMillis(800);

    static final Duration TIMEOUT = Duration.ofMillis(600);

    /** Returns the key of the value that a lock guards. */
    public static String valueOf(String lock) {
        return "value:" + lock;
    }
}
