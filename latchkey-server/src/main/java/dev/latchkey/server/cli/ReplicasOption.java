package dev.latchkey.server.cli;

import picocli.CommandLine.Option;

/** The {@code --replicas} flag of the commands that write, as a mixin. */
public final class ReplicasOption {
    @Option(
            names = "--replicas",
            paramLabel = "N",
            description = "Count a write only once this many replicas have it. Default: 0.")
    private int replicas;

    /** Returns how many replicas must acknowledge. */
    public int count() {
        return replicas;
    }
}
