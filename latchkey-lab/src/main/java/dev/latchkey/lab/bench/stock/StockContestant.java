package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.cli.Labels;

/** The ways of selling that are compared. */
enum StockContestant {
    LATCHKEY,
    /** On a primary whose replica must acknowledge each order. */
    LATCHKEY_REPLICA,
    /** On a server that has each order on disk before it answers. */
    LATCHKEY_FSYNC,
    BARE,
    REDISSON;

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
