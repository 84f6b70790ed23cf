package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.lab.redisson.RedissonSetup;

/** The ways of selling that are compared. */
enum StockContestant {
    LATCHKEY,
    BARE,
    REDISSON;

    StockClient connect(String url, long units) {
        return switch (this) {
            case LATCHKEY -> StockClient.latchkey(Latchkey.connect(url), units);
            case BARE -> StockClient.bare(url, units);
            case REDISSON -> StockClient.redisson(RedissonSetup.tuned(url), url, units);
        };
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
