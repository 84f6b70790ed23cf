package dev.latchkey.internal.stock;

import dev.latchkey.stock.Sale;
import dev.latchkey.stock.Subscription;
import java.util.Set;
import java.util.function.Function;

/** Lets a ledger, or what reports on one, learn of changes without polling each sale. */
public final class SaleChanges {
    private SaleChanges() {}

    /**
     * Runs the watcher whenever the sale may have changed, or has a hold to expire. It must not block. This does not wait
     * for Redis, and the sale need not exist.
     */
    public static Subscription watch(Sale sale, Runnable watcher) {
        RedisSale stored = RedisSale.of(sale);
        return stored.client.monitor.watch(stored.calls, watcher);
    }

    /** Returns how often the sale's client has met a server that may have forgotten something. */
    public static long serverChanges(Sale sale) {
        return RedisSale.of(sale).client.monitor.serverChanges();
    }

    /**
     * Returns the names that Redis lists, at a cost that does not grow with their number. Some may have no sale.
     *
     * @param client the client's method {@code sale}
     */
    public static Set<String> names(Function<String, Sale> client) {
        return RedisSale.of(client.apply("any")).client.directory.recentNames();
    }
}
