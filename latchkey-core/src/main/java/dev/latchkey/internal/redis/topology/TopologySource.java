package dev.latchkey.internal.redis.topology;

import java.util.function.Supplier;

/** Gives a client's present topology. It is replaced at most once, when a lazy client first reaches Redis. */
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
