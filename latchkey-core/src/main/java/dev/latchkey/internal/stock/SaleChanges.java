package dev.latchkey.internal.stock;

import dev.latchkey.stock.Sale;
import dev.latchkey.stock.Subscription;
import java.util.Set;
import java.util.function.Function;

/** Keeps the starter's old copy of the ledger's watch compiling. Delete it with that copy. */
public final class SaleChanges {
    private SaleChanges() {}

    public static Subscription watch(Sale sale, Runnable watcher) {
        return RedisSale.of(sale).watch(watcher);
    }

    public static Set<String> names(Function<String, Sale> client) {
        return RedisSale.of(client.apply("any")).directory().recentNames();
    }
}
