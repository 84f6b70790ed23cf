package dev.latchkey.lab.chaos.client;

import dev.latchkey.Latchkey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a client is told when it starts.
 *
 * @param url where the values and the sale are, and the locks too unless there is a quorum
 * @param quorum the URLs of the quorum's proxies, or none
 * @param proxies by a server's port, that of the proxy through which this client reaches it
 * @param replicas how many must acknowledge each write, or null for the default
 */
public record Assignment(
        String name,
        long seed,
        String url,
        List<String> quorum,
        Map<Integer, Integer> proxies,
        @Nullable Integer replicas,
        boolean fencing) {
    /** The locks that all clients compete for. */
    public static final List<String> LOCKS = List.of("left", "right");

    /** The name of the sale that all clients buy from. */
    public static final String SALE = "chaos";

    /** What the steady buyers order. The scarce one sells out early in a run. */
    static final List<String> SKUS = List.of("common", "plain", "scarce");

    /** Short, so that a short fault outlasts it. */
    static final Duration LEASE = Duration.ofMillis(800);

    private static final long PLENTY = 10_000_000;
    private static final long FEW = 50;
    private static final int RUSH_SKUS = 200;

    /** Returns the sale's units by SKU. */
    public static Map<String, Long> stock() {
        Map<String, Long> stock = new TreeMap<>(Map.of("common", PLENTY, "plain", PLENTY, "scarce", FEW));
        IntStream.range(0, RUSH_SKUS).forEach(number -> stock.put(rushSku(number), FEW));
        return stock;
    }

    /** Returns the SKU that is saved for a fault's rush, so that units are running out just as that fault strikes. */
    public static String rushSku(int faultNumber) {
        return "rush-" + faultNumber % RUSH_SKUS;
    }

    /** Returns a builder with this number of replicas, or as it is for null. */
    public static Latchkey.Builder withReplicas(Latchkey.Builder builder, @Nullable Integer replicas) {
        return replicas == null ? builder : builder.replicas(replicas);
    }

    /** Returns the key of the value that a lock guards. */
    public static String valueOf(String lock) {
        return "value:" + lock;
    }
}
