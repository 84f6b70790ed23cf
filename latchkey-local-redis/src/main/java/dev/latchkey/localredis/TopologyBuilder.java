package dev.latchkey.localredis;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * The settings of a group with Sentinels, or of a cluster. Not thread-safe.
 *
 * @param <T> what it starts
 */
public final class TopologyBuilder<T extends ReplicatedTopology> {
    private static final int MAX_REPLICAS = 5;
    private static final int MIN_TIMEOUT_MILLIS = 500;
    private static final int MAX_TIMEOUT_MILLIS = 60_000;

    private final LocalRedis.Builder extraConfig = LocalRedis.builder();
    private int replicas = 1;
    private Duration failureTimeout = Duration.ofSeconds(1);

    private final Function<TopologySettings, T> launcher;

    TopologyBuilder(Function<TopologySettings, T> launcher) {
        this.launcher = launcher;
    }

    /** Sets how many replicas each primary has, from 0 to 5. The default is 1. */
    public TopologyBuilder<T> replicas(int count) {
        LocalTopology.requireBetween("The number of replicas", count, 0, MAX_REPLICAS);
        this.replicas = count;
        return this;
    }

    /** Sets how long a server may be silent before it counts as failed, from 500 ms to a minute. The default is 1 s. */
    public TopologyBuilder<T> failureTimeout(Duration timeout) {
        LocalTopology.requireBetween(
                "The failure timeout in ms",
                TimeUnit.MILLISECONDS.convert(timeout),
                MIN_TIMEOUT_MILLIS,
                MAX_TIMEOUT_MILLIS);
        this.failureTimeout = timeout;
        return this;
    }

    /** Adds a line of {@code redis.conf} to every server that holds data, as {@link LocalRedis.Builder#config} does. */
    public TopologyBuilder<T> config(String name, String... values) {
        extraConfig.config(name, values);
        return this;
    }

    /** Starts the servers and waits until they are healthy. */
    public T start() {
        return launcher.apply(new TopologySettings(replicas, failureTimeout, extraConfig));
    }
}
