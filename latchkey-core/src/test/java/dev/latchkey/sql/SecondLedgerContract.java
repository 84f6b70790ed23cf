package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recovery where two databases record one sale. */
abstract class SecondLedgerContract extends LossFixture {
    private final TestDatabase itsDatabase = closeLater(TestDatabase.h2());
    private final SqlLedger second = itsDatabase.newLedger().withGroup("second");

    SecondLedgerContract(Dialect dialect) {
        super(dialect);
    }

    @Test
    void aSecondLedgerThatKnowsMoreKeepsTheSaleSuspendedUntilItHasHadItsTurn() throws Exception {
        stored.save();
        buy("in both");
        ledger.catchUp(sale);
        buy("in the second");
        second.catchUp(sale);
        stored.goBack();
        Sale view = newcomer.sale(name);
        assertThat(second.status(view).state()).isEqualTo(LedgerStatus.State.EVENTS_LOST);

        ledger.recover(view);
        assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        assertThatThrownBy(view::resume).hasMessageContaining("'second'");
        second.recover(view);

        assertThat(states(sale)).containsExactly("in both SOLD", "in the second SOLD");
        ledger.catchUp(view);
        assertWhole(view);
        assertRecorded(view, second, itsDatabase);
    }

    @Test
    void aSecondLedgerThatKnowsLessSimplyReadsOn() throws Exception {
        second.catchUp(sale);
        Sale view = diverge(sale, SqlFixture::tradeInEveryWay, since -> since.buy(boots("since", 9)));

        recover(view);
        second.catchUp(view);

        assertRecorded(view, second, itsDatabase);
    }

    @ParameterizedTest
    @ValueSource(strings = {"buyers", "events"})
    void aLedgerThatReadARestoredTotalDoesNotAddItsAdjustmentAgain(String lostLater) throws Exception {
        second.catchUp(sale);
        Sale view = diverge(sale, SqlFixture::tradeInEveryWay, NOTHING);
        ledger.recover(view);
        second.catchUp(view);
        stored.lose(List.of(lostLater));

        second.recover(view);

        assertThat(view.stock("hat").total()).isEqualTo(15);
        assertThat(view.adjust("delivery", "hat", 5).repeat()).isTrue();
        assertRecorded(view, second, itsDatabase);
    }

    @Test
    void aRecoveryFromTheWrongDatabaseLeavesTheSaleSuspendedForTheRightOne() throws Exception {
        Sale view = diverge(sale, lost -> lost.buy(boots("lost", 7)), NOTHING);
        assertThat(ledger.status(view).state()).isEqualTo(LedgerStatus.State.EVENTS_LOST);

        second.withGroup(SqlLedger.GROUP).recover(view);

        assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        assertThatThrownBy(view::resume).hasMessageContaining("recover");
        ledger.recover(view);
        assertThat(states(view)).containsExactly("lost SOLD");
        assertWhole(view);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRecoveryThatDidNotFinishLeavesItsLedgerAhead(boolean whole) throws Exception {
        second.catchUp(sale);
        Sale view = diverge(sale, lost -> lost.buy(boots("lost", 7)), NOTHING);
        if (whole) {
            stored.loseAll();
        }
        interruptARecovery(database, view);

        second.recover(view);

        assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        assertThatThrownBy(view::resume).hasMessageContainingAll(SqlLedger.GROUP, "has orders");
        ledger.recover(view);
        assertThat(states(view)).containsExactly("lost SOLD");
        assertWhole(view);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLedgerThatKnowsMoreOfAWhollyLostSaleKeepsItSuspended(boolean reportsDuringTheRecovery) throws Exception {
        ledger.catchUp(sale);
        buy("in the second");
        second.catchUp(sale);
        stored.loseAll();
        Sale view = newcomer.sale(name);
        assertThat(ledger.status(view).state()).isEqualTo(LedgerStatus.State.SALE_MISSING);
        if (reportsDuringTheRecovery) {
            interruptARecovery(database, view);
        }
        assertThat(second.status(view).state().isLoss()).isTrue();

        ledger.recover(view);

        assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        assertThatThrownBy(view::resume).hasMessageContainingAll("'second'", "has orders");
        second.recover(view);
        assertThat(states(view)).containsExactly("in the second SOLD");
        ledger.catchUp(view);
        assertWhole(view);
    }

    /** The command always uses the default group. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDatabaseThatKnowsLessCannotTakeBackAReportUnderTheSameGroup(boolean whole) throws Exception {
        stored.save();
        buy("in both");
        second.catchUp(sale);
        buy("in the first");
        ledger.catchUp(sale);
        if (whole) {
            stored.loseAll();
        } else {
            stored.goBack();
        }
        Sale view = newcomer.sale(name);
        assertThat(ledger.status(view).state().isLoss()).isTrue();

        second.withGroup(SqlLedger.GROUP).recover(view);

        assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        ledger.recover(view);
        assertThat(states(view)).containsExactly("in both SOLD", "in the first SOLD");
        assertWhole(view);
    }

    /** As when an application has a group of its own, and the operator runs the command. */
    @Test
    void aRecoveryAnswersTheReportOfTheSameDatabaseUnderAnotherGroup() throws Exception {
        Sale view = diverge(sale, lost -> lost.buy(boots("lost", 7)), NOTHING);
        assertThat(ledger.withGroup("shop").status(view).state()).isEqualTo(LedgerStatus.State.EVENTS_LOST);

        recover(view);

        assertThat(states(view)).containsExactly("lost SOLD");
    }

    static void interruptARecovery(TestDatabase from, Sale view) throws Exception {
        from.execute("ALTER TABLE latchkey_adjustments RENAME TO elsewhere");
        assertThatThrownBy(() -> SqlLedger.on(from.source()).recover(view)).isInstanceOf(DatabaseException.class);
        from.execute("ALTER TABLE elsewhere RENAME TO latchkey_adjustments");
    }
}
