package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.cli.Labels;

/** The crowds that sellers are compared on. */
public enum StockWorkload {
    BLOCKING(64, Till.PLENTY, "64 blocking buyers"),
    ASYNC(512, Till.PLENTY, "512 asynchronous orders in flight"),
    SOLD_OUT(512, 100, "512 asynchronous orders in flight, after the stock has run out"),
    ALONE(1, Till.PLENTY, "one blocking buyer");

    final int inFlight;
    final long units;
    public final String description;

    StockWorkload(int inFlight, long units, String description) {
        this.inFlight = inFlight;
        this.units = units;
        this.description = description;
    }

    boolean blocks() {
        return this == BLOCKING || this == ALONE;
    }

    boolean admits(Seller seller) {
        return seller != Seller.REDISSON || this == BLOCKING;
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
