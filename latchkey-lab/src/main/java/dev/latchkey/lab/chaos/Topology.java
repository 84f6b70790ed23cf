package dev.latchkey.lab.chaos;

import dev.latchkey.lab.cli.Labels;

/** The arrangements of servers that a run can use. */
enum Topology {
    SINGLE,
    SENTINEL,
    CLUSTER,
    QUORUM;

    boolean isReplicated() {
        return this == SENTINEL || this == CLUSTER;
    }

    @Override
    public String toString() {
        return Labels.of(this);
    }
}
