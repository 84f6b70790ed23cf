package dev.latchkey.internal.redis.topology;

import java.util.function.Supplier;

/** Gives a client's present topology. Until a lazy client reaches Redis, that is a placeholder without primaries. */
public interface TopologySource extends Supplier<Topology> {
    /** Starts to keep up with changes. The task runs whenever the primaries may have changed. */
    default void watch(Runnable onUpdate) {
        get().watch(onUpdate);
    }

    /** Stops watching. */
    default void close() {
        get().close();
    }
}
