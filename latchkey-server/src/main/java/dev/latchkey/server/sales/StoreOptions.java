package dev.latchkey.server.sales;

import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.recovery.LedgerAtHand;
import dev.latchkey.server.recovery.LedgerOption;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say which Redis and which ledger have a command's sales, as a mixin. */
public final class StoreOptions {
    @Option(names = "--no-ledger", description = "Go by Redis alone.")
    private boolean noLedger;

    @Mixin
    private LedgerOption database = new LedgerOption();

    @Mixin
    private RedisOptions redis = new RedisOptions();

    /** Connects to Redis. */
    public Stores connect() {
        if (noLedger) {
            database.requireNoFlag();
        }
        return new Stores(
                redis.builder().connect(), () -> noLedger ? LedgerAtHand.NONE : LedgerAtHand.open(database, redis));
    }

    boolean noLedger() {
        return noLedger;
    }
}
