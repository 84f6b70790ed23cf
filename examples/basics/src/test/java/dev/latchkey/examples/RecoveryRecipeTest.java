package dev.latchkey.examples;

import static dev.latchkey.examples.StockExample.checkOut;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.SqlSchema;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.util.Map;
import org.h2.jdbcx.JdbcConnectionPool;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The manual's recovery, when it is run more than once, and after it has failed halfway. */
class RecoveryRecipeTest {
    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose("dispose")
    private final JdbcConnectionPool database = JdbcConnectionPool.create("jdbc:h2:mem:recovery", "", "");

    private final Payments payments = new Payments();

    @Test
    void itRefundsOnlyWhatWasNotKeptAndASecondRunLeavesAPausedSaleAlone() {
        SqlSchema.migrate(database);
        SqlLedger ledger = SqlLedger.on(database);
        try (Latchkey before = Latchkey.connect(redis.url())) {
            Sale sale = saleOfTwoBoots(before);
            checkOut(sale, Order.of("twice", "ann", "BOOT", 1), payments);
            checkOut(sale, Order.of("early", "bob", "BOOT", 1), payments);
            ledger.catchUp(sale);
        }
        redis.call("FLUSHALL");
        try (Latchkey after = Latchkey.connect(redis.url())) {
            Sale sale = saleOfTwoBoots(after);
            checkOut(sale, Order.of("twice", "cyd", "BOOT", 1), payments);
            checkOut(sale, Order.of("late", "dan", "BOOT", 1), payments);

            Payments unreachable = new Payments() {
                @Override
                synchronized void refundOnce(String orderId) {
                    throw new IllegalStateException("The provider is down.");
                }
            };
            assertThatThrownBy(() -> LedgerExample.recover(ledger, sale, unreachable))
                    .hasMessage("The provider is down.");
            LedgerExample.recover(ledger, sale, payments);
            assertThat(sale.info().status()).isEqualTo(SaleStatus.OPEN);
            sale.pause();
            LedgerExample.recover(ledger, sale, payments);

            assertThat(sale.info().status()).isEqualTo(SaleStatus.PAUSED);
            assertThat(payments.isPaid("twice")).isTrue();
            assertThat(payments.isPaid("early")).isTrue();
            assertThat(payments.isPaid("late")).isFalse();
        }
    }

    private static Sale saleOfTwoBoots(Latchkey latchkey) {
        Sale sale = latchkey.createSale("drop", SaleRules.none());
        sale.load(Map.of("BOOT", 2L));
        return sale;
    }
}
