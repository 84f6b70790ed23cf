package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleStatus;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What two ledgers have reported outlasts a recovery that fails at any commit. Such a run can leave its ledger at an event
 * that is later than any report, and that the next run discards. The rules are in Redis, so one dialect is enough.
 */
class UnfinishedRecoveryTest extends LossFixture {
    private final TestDatabase lesserDatabase = closeLater(TestDatabase.h2());
    private final SqlLedger lesser = lesserDatabase.newLedger();
    private final SqlLedger lesserInItsOwnGroup = lesser.withGroup("second");

    enum Loss {
        WHOLE_SALE,
        EVENTS_AND_ORDERS,
        EVENTS_AND_ORDERS_AND_THE_LESSER_LEDGER_IS_EMPTY
    }

    UnfinishedRecoveryTest() {
        super(Dialect.H2);
    }

    @Test
    void aRunFromTheOtherLedgerDoesNotOpenTheSaleWithoutTheOrder() {
        afterEachFailure(Loss.WHOLE_SALE, ledger, database, view -> {
            lesserInItsOwnGroup.recover(view);

            assertSuspendedUnlessTheOrderIsBack(view);
        });
    }

    @Test
    void aRunFromTheOtherLedgerDoesNotOpenTheSaleAfterAFurtherLoss() {
        afterEachFailure(Loss.EVENTS_AND_ORDERS, ledger, database, view -> {
            var stored = stored(view);
            stored.lose(Stream.of("events", "orders")
                    .filter(part -> !stored.key(part).isEmpty())
                    .toList());
            assertThat(ledger.status(view).state().isLoss()).isTrue();

            lesserInItsOwnGroup.recover(view);

            assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
            ledger.recover(view);
            assertRecovered(view);
        });
    }

    @Test
    void aRerunAnswersItsLedgersReportUnderAnotherGroup() {
        afterEachFailure(Loss.WHOLE_SALE, ledger.withGroup("shop"), database, view -> {
            ledger.recover(view);

            assertRecovered(view);
        });
    }

    @Test
    void aRerunAnswersItAfterTheOtherLedgersTurnToo() {
        afterEachFailure(Loss.WHOLE_SALE, ledger.withGroup("shop"), database, view -> {
            lesserInItsOwnGroup.recover(view);
            ledger.recover(view);

            assertRecovered(view);
        });
    }

    @Test
    void renamingTheSaleInItsLedgerGivesTheReportUp() {
        afterEachFailure(Loss.WHOLE_SALE, ledger, database, view -> {
            lesserInItsOwnGroup.recover(view);
            if (view.order("lost").isEmpty()) {
                ledger.rename(view.name(), "past " + view.name());
                ledger.recover(view);
            }

            assertThat(view.info().status()).isEqualTo(SaleStatus.PAUSED);
        });
    }

    @Test
    void aLedgerThatKnowsLessCannotTakeBackAReportUnderTheSameGroup() {
        afterEachFailure(Loss.WHOLE_SALE, ledger, lesserDatabase, view -> {
            lesser.recover(view);

            assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aLedgerThatKnowsLessCannotTakeItBackAfterASecondFailure(Loss loss) {
        afterEachFailure(loss, ledger, lesserDatabase, view -> {
            SecondLedgerContract.interruptARecovery(lesserDatabase, view);

            lesser.recover(view);

            assertThat(view.info().status()).isEqualTo(SaleStatus.SUSPENDED);
        });
    }

    /** Each time, Redis loses an order that only {@code ledger} has. No follower is there to report it a second time. */
    private void afterEachFailure(Loss loss, SqlLedger reporter, TestDatabase source, ThrowingConsumer<Sale> check) {
        for (int commits = 0; ; commits++) {
            Sale original = nextSale();
            if (loss != Loss.EVENTS_AND_ORDERS_AND_THE_LESSER_LEDGER_IS_EMPTY) {
                (source.equals(lesserDatabase) ? lesser : lesserInItsOwnGroup).catchUp(original);
            }
            original.buy(boots("lost", 7));
            ledger.catchUp(original);
            if (loss == Loss.WHOLE_SALE) {
                stored(original).loseAll();
            } else {
                stored(original).lose(List.of("events", "orders"));
            }
            Sale view = newcomer.sale(original.name());
            assertThat(reporter.status(view).state().isLoss()).isTrue();
            SqlLedger failing =
                    SqlLedger.on(FailingDatabase.after(commits, Set.of(FailingDatabase.Step.COMMIT), source.source()));
            if (catchThrowable(() -> failing.recover(view)) == null) {
                assertThat(commits).isPositive();
                return;
            }
            assertThat(view).as("after %d commits", commits).satisfies(check);
        }
    }

    private static void assertSuspendedUnlessTheOrderIsBack(Sale view) {
        assertThat(view.info().status())
                .isEqualTo(view.order("lost").isPresent() ? SaleStatus.PAUSED : SaleStatus.SUSPENDED);
    }

    private void assertRecovered(Sale view) {
        assertThat(states(view)).containsExactly("lost SOLD");
        assertThat(view.info().status()).isEqualTo(SaleStatus.PAUSED);
    }
}
