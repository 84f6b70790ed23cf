package dev.latchkey.failover;

import static dev.latchkey.testing.LockFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleSuspendedException;
import dev.latchkey.testing.Background;
import java.util.Map;
import java.util.function.Supplier;

/** Replication stalls, the primary goes on alone and dies, and a replica that has missed its last writes takes over. */
final class StalledReplication {
    private static final long STOCK = 10;

    private StalledReplication() {}

    /** The clients have the default settings. The sale is put in the lock's slot, so that both have one primary. */
    static void assertNothingIsGivenTwice(
            Supplier<Latchkey> newClient, String lockName, Runnable stall, Runnable replacePrimary) throws Exception {
        String saleName = "{lock:" + lockName + "}";
        Latchkey veteran = newClient.get();
        Sale sale = veteran.createSale(saleName, SaleRules.none());
        sale.load(Map.of("BOOT", STOCK));
        stall.run();
        Lease lease = veteran.lock(lockName).acquire(PATIENCE);
        assertThat(sale.buy(Order.of("first", "ann", "BOOT", 7)).accepted()).isTrue();

        replacePrimary.run();

        Latchkey newcomer = newClient.get();
        Background<Outcome> order =
                Background.call(() -> newcomer.sale(saleName).buy(Order.of("second", "bob", "BOOT", 10)));
        assertThat(newcomer.lock(lockName).tryAcquire()).as("a second holder").isEmpty();
        assertThat(lease.isValid()).isTrue();
        assertThat(order.failure()).isInstanceOf(SaleSuspendedException.class);
        assertThat(newcomer.sale(saleName).stock("BOOT").sold())
                .as("the units sold that the successor knows of")
                .isZero();

        lease.close();
        assertThat(newcomer.lock(lockName).acquire(PATIENCE).token()).isGreaterThan(lease.token());
    }
}
