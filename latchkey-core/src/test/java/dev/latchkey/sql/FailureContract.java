package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.testing.Background;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

abstract class FailureContract extends SqlFixture {
    FailureContract(Dialect dialect) {
        super(dialect);
    }

    @Test
    void anOrderThatAConstraintRefusesIsRecordedAndTheRestGoOn() throws Exception {
        database.execute("ALTER TABLE latchkey_order_lines ADD CONSTRAINT small_orders CHECK (quantity < 3)");
        buy("before");
        sale.reserve(boots("big", 3), HOUR);
        buy("between");
        sale.confirm("big");
        buy("after");

        ledger.catchUp(sale);

        assertThat(orderIds()).containsExactly("before", "between", "after");
        assertThat(ledger.status(sale))
                .extracting(LedgerStatus::lag, LedgerStatus::refused)
                .containsExactly(0L, 2L);
        List<RefusedEvent> refused = ledger.refused(sale, 10);
        assertThat(refused).extracting(RefusedEvent::orderId).containsOnly(Optional.of("big"));
        assertThat(refused.get(0).reason()).containsIgnoringCase("small_orders");
        assertThat(refused.get(1).content()).isEqualTo("order 'big' of 'ann' HELD to SOLD: 3 x 'boot'");
        assertThat(refused.get(1).reason()).contains("order is missing");
        assertThat(logs.warningsAbout(name)).hasSize(2);
        assertThat(unrecorded()).extracting(OrderRecord::id).containsExactly("big");
    }

    @Test
    void aLevelNeverGoesBelowZeroAndACartIsRefusedWhole() throws Exception {
        ledger.catchUp(sale);
        database.execute("UPDATE latchkey_levels SET total = 1, available = 1 WHERE sku = 'hat'");
        sale.buy(Order.of("cart", "bob", List.of(new OrderLine("boot", 1), new OrderLine("hat", 2))));

        ledger.catchUp(sale);

        assertThat(ledger.refused(sale, 10))
                .singleElement()
                .extracting(RefusedEvent::reason)
                .asString()
                .contains("below zero");
        assertThat(database.rows("SELECT sold FROM latchkey_levels")).containsExactly("0", "0");
        assertThat(orderIds()).isEmpty();
        assertThatThrownBy(() -> database.execute("UPDATE latchkey_levels SET available = -1, sold = total + 1"))
                .isInstanceOf(SQLException.class);
    }

    @Test
    void aMissingTableIsWaitedOutAndRefusesNothing() throws Exception {
        database.execute("ALTER TABLE latchkey_order_lines RENAME TO elsewhere");
        buy("1");
        assertThatThrownBy(() -> ledger.catchUp(sale))
                .isInstanceOf(DatabaseException.class)
                .hasMessageContaining("SqlSchema.migrate");

        database.execute("ALTER TABLE elsewhere RENAME TO latchkey_order_lines");
        ledger.catchUp(sale);

        assertAllRecorded();
    }

    @Test
    void aConnectionLostInMidBatchRefusesNothing() throws Exception {
        ledger.catchUp(sale);
        Connection blocker = lockBoots();
        buy("1");
        closeLater(SqlLedger.on(pool(database.url())).follow(sale));

        database.endSession(database.awaitBlockedOn("latchkey_levels"));
        blocker.rollback();

        awaitCaughtUp();
        assertAllRecorded();
        assertThat(logs.warningsAbout(name)).singleElement().asString().contains("keeps trying");
    }

    @Test
    void aDeadlockIsRetriedAndRefusesNothing() throws Exception {
        database.execute("CREATE TABLE ballast (n INT)");
        ledger.catchUp(sale);
        Connection rival = lockBoots();
        // MySQL picks the lighter transaction as the victim, H2 the younger, and PostgreSQL the first to look for one.
        TestDatabase.execute(rival, "INSERT INTO ballast VALUES (0)" + ", (0)".repeat(100));
        boolean looksOnce = dialect == Dialect.POSTGRESQL;
        if (looksOnce) {
            TestDatabase.execute(rival, "SET LOCAL deadlock_timeout = '20s'");
        }
        SqlLedger victim = SqlLedger.on(pool(database.url() + (looksOnce ? "&options=-c%20deadlock_timeout=4s" : "")));
        buy("1");
        Background<Void> catchUp = Background.run(() -> victim.catchUp(sale));
        database.awaitBlockedOn("latchkey_levels");

        TestDatabase.execute(rival, "UPDATE latchkey_sales SET status = status");
        rival.rollback();

        catchUp.result();
        assertAllRecorded();
    }

    @Test
    void aFollowerTakesOverFromOneThatIsKilledInMidBatch() throws Exception {
        ledger.catchUp(sale);
        Connection blocker = lockBoots();
        buy("1");
        ChildProcess first = remoteFollower(redis.url());
        database.awaitBlockedOn("latchkey_levels");
        closeLater(ledger.follow(sale));
        database.awaitBlockedOn("latchkey_sales");

        first.kill();
        blocker.rollback();
        buy("2");

        awaitCaughtUp();
        assertAllRecorded();
    }

    @Test
    void aFollowerKilledBetweenItsCommitAndItsAcknowledgementHasAppliedOnce() throws Exception {
        ledger.catchUp(sale);
        buy("1");
        sale.end();
        Connection blocker = lockBoots();
        ChildProcess first = remoteFollower(network.url());
        database.awaitBlockedOn("latchkey_levels");
        network.silence();
        blocker.rollback();
        awaitCaughtUp();
        first.kill();
        assertThatThrownBy(sale::purge).isInstanceOf(SaleConflictException.class);

        ledger.catchUp(sale);

        assertAllRecorded();
        sale.purge();
    }

    private ChildProcess remoteFollower(String redisUrl) {
        return closeLater(ChildProcess.start(ChildProcess.javaCommand(
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                RemoteFollower.class,
                redisUrl,
                name,
                database.url())));
    }
}
