package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.stock.Order;
import dev.latchkey.stock.SaleStatus;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recoveries of a sale whose events share entries of the stream. The rules are in Redis, so one dialect is enough. */
class PackedRecoveryTest extends LossFixture {
    PackedRecoveryTest() {
        super(Dialect.H2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"meta", "events", "orders", "meta orders"})
    void theEventsAreCountedRightAndNoneIsCalledMissing(String lost) throws SQLException {
        rush("first");
        ledger.catchUp(sale);
        long events = sale.info().events();
        assertThat(Long.parseLong(redis.call("XLEN", stored(sale).key("events"))))
                .isLessThan(events);

        stored(sale).lose(List.of(lost.split(" ", -1)));

        assertThat(recover(sale).missingEvents()).isZero();
        sale.resume();
        rush("second");
        ledger.catchUp(sale);
        assertThat(sale.info().orders()).isEqualTo(400);
        assertWhole(sale);
    }

    @Test
    void aLostPackIsNoticedAndItsOrdersComeBack() throws SQLException {
        rush("kept");
        stored(sale).save();
        rush("lost");
        ledger.catchUp(sale);
        stored(sale).goBack();
        assertThat(sale.info().status()).isEqualTo(SaleStatus.SUSPENDED);

        assertThat(recover(sale))
                .extracting(Recovery::fromLedger, Recovery::missingEvents)
                .containsExactly(200L, 0L);
    }

    /** It takes more than two of the ledger's batches. */
    @Test
    void aLedgerCatchesUpAlthoughTheCountOfEventsIsLost() {
        IntStream.range(0, 24).forEach(i -> rush("rush " + i + "."));
        long events = sale.info().events();
        stored(sale).lose(List.of("meta"));

        ledger.catchUp(sale);

        assertThat(ledger.status(sale).applied()).isEqualTo(events);
    }

    private void rush(String prefix) {
        sale.adjust(prefix, "boot", 200);
        IntStream.range(0, 200)
                .mapToObj(i -> sale.buyAsync(Order.of(prefix + i, prefix + i, "boot", 1)))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
