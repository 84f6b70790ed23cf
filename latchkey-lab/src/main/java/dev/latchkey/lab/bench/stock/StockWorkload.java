package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.cli.Labels;

/** The loads that ways of selling are compared on. */
public enum StockWorkload {
    BLOCKING(64, Load.PLENTY, "64 blocking buyers"),
    ASYNC(512, Load.PLENTY, "512 asynchronous orders in flight"),
    SOLD_OUT(512, 100, "512 asynchronous orders in flight, after the stock has run out"),
    ALONE(1, Load.PLENTY, "one blocking buyer");

    final int inFlight;
    final long units;
    final String description;

    StockWorkload(int inFlight, long units, String description) {
        this.inFlight = inFlight;
        this.units = units;
        this.description = description;
    }

    boolean blocks() {
        return this == BLOCKING || this == ALONE;
    }

    boolean admits(StockContestant contestant) {
        return switch (contestant) {
            case LATCHKEY, BARE -> true;
            case LATCHKEY_REPLICA, LATCHKEY_FSYNC -> this != SOLD_OUT;
            case REDISSON -> this == BLOCKING;
        };
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
