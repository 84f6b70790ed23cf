package dev.latchkey.server.cli;

import dev.latchkey.Latchkey;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The flags {@code --replicas} and {@code --allow-eviction} of the commands that take locks or make sales, as a mixin. */
public final class SafetyOptions {
    @Option(
            names = "--replicas",
            paramLabel = "N",
            description = "Count a write only once this many replicas have it; 0 never waits. Default: wait for those"
                    + " that answer.")
    private Optional<Integer> replicas = Optional.empty();

    @Option(names = "--allow-eviction", description = "Work on a Redis that may evict any key.")
    private boolean allowEviction;

    /** Returns the number of replicas, if one was given. */
    public Optional<Integer> replicas() {
        return replicas;
    }

    /** Returns whether a Redis that may evict any key is accepted. */
    public boolean allowsEviction() {
        return allowEviction;
    }

    /** Connects with these flags. */
    public Latchkey connect(Latchkey.Builder builder) {
        return replicas.map(builder::replicas)
                .orElse(builder)
                .allowEviction(allowEviction)
                .connect();
    }
}
