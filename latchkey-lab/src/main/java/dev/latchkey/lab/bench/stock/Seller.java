package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.TunedRedisson;
import dev.latchkey.lab.cli.Labels;

/** The ways of selling that are compared. */
enum Seller {
    LATCHKEY,
    BARE,
    REDISSON;

    Till open(String url, long units) {
        return switch (this) {
            case LATCHKEY -> new LatchkeyTill(url, units);
            case BARE -> new BareTill(url, units);
            case REDISSON -> new RedissonTill(TunedRedisson.connect(url), url, units);
        };
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
