package dev.latchkey.stock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import dev.latchkey.testing.SingleServer;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Redis crashes, and comes back without the last seven boots that it sold. */
abstract class CrashContract extends StockFixture {
    final LocalRedis redis = primaries().get(0);

    CrashContract(LocalRedis.Builder server) {
        super(new SingleServer(server.start()));
    }

    abstract void save() throws IOException;

    /** Restarts Redis with what it had at {@link #save}. */
    abstract void crash() throws IOException;

    @Test
    void aLiveClientSellsNothingTwice() throws Exception {
        sellWhatTheCrashWillLose();
        crash();

        assertSuspended(sale, "a client has seen 5 of its events, and Redis has only 4");
        assertLevel(BOOT, 7, 0, 3);
    }

    @Test
    void anIdleClientSpeaksUpBeforeANewOneCanSell() throws Exception {
        sellWhatTheCrashWillLose();
        crash();

        assertSuspended(otherServer(), "a client has seen");
    }

    @Test
    void aLedgerAloneStopsTheSaleAndThenMendsIt() throws Exception {
        SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
        sellWhatTheCrashWillLose();
        ledger.catchUp(sale);
        client.close();
        crash();

        Latchkey restarted = newStockClient(DEFAULTS);
        closeLater(ledger.followAll(restarted));
        Sale afterwards = restarted.sale(name);
        assertSuspended(afterwards, "the ledger has recorded");
        assertThatThrownBy(afterwards::resume)
                .isInstanceOf(SaleConflictException.class)
                .hasMessageContaining("recover");

        assertThat(ledger.recover(afterwards).fromLedger()).isOne();
        afterwards.resume();
        assertThat(afterwards.buy(boots("one too many", 1))).isEqualTo(refused(Outcome.Status.SOLD_OUT, BOOT));
    }

    @Test
    void aLossThatWasAcceptedDoesNotSuspendAgainWhenAnotherWitnessReturns() throws Exception {
        FaultProxy network = closeLater(FaultProxy.to(redis.port()));
        Sale late =
                closeLater(DEFAULTS.connect(Latchkey.builder(network.url()))).sale(name);
        sellWhatTheCrashWillLose();
        late.buy(Order.of("lost too", "bob", HAT, 1));
        network.refuse();
        crash();
        assertSuspended(sale, "a client has seen");

        sale.resume();
        network.heal();

        assertOpen(late);
        assertOpen(sale);
    }

    final void sellWhatTheCrashWillLose() throws IOException {
        sale.buy(boots("kept", 3));
        save();
        assertThat(sale.buy(boots("lost", 7)).accepted()).isTrue();
    }

    static void assertOpen(Sale view) {
        assertThat(view.info().status()).isEqualTo(SaleStatus.OPEN);
        assertThat(view.buy(boots("afterwards", 1)).accepted()).isTrue();
    }
}
