package dev.latchkey.examples;

import static dev.latchkey.examples.StockExample.checkOut;
import static dev.latchkey.examples.StockExample.onPaid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The manual's checkout, when its calls and its webhook come twice, late, or after an unknown outcome. */
class PaymentRecipeTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final String ID = "order-17";
    private static final Order ORDER = Order.of(ID, "buyer-9", "BOOT-42", 1);

    @AutoClose
    private static final LocalRedis REDIS = LocalRedis.start();

    @AutoClose
    private final Latchkey latchkey = Latchkey.connect(REDIS.url());

    private final String name = UUID.randomUUID().toString();
    private final Sale sale = latchkey.createSale(name, SaleRules.none());
    private final Payments payments = new Payments();

    @BeforeEach
    void loadOneUnit() {
        sale.load(Map.of("BOOT-42", 1L));
    }

    @Test
    void repeatsSellOneUnitForOnePayment() {
        checkOut(sale, ORDER, payments);
        assertRepeatsLeave(OrderState.SOLD, true);
    }

    @Test
    void anOrderThatTheShopHasRefundedIsNotPaidBackAgain() {
        checkOut(sale, ORDER, payments);
        sale.refund(ID); // The shop pays this buyer back in its own way, such as with a voucher.
        assertRepeatsLeave(OrderState.REFUNDED, true);
    }

    @Test
    void aRetryAfterTheHoldHasRunOutPaysBackWhatTheFirstTryCharged() {
        sale.reserve(ORDER, Duration.ofMillis(1));
        payments.chargeOnce(ID);
        await().until(() -> state() == OrderState.EXPIRED);

        checkOut(sale, ORDER, payments);
        assertThat(payments.isPaid(ID)).isFalse();
        assertRepeatsLeave(OrderState.EXPIRED, false);
    }

    @Test
    void aPaymentThatArrivesAfterACancelIsPaidBack() {
        sale.reserve(ORDER, PATIENCE);
        sale.cancel(ID);
        payments.chargeOnce(ID);

        onPaid(sale, ID, payments);
        assertRepeatsLeave(OrderState.CANCELLED, false);
    }

    @Test
    void aSoldOrderThatTheRetentionHasRemovedIsNotPaidBack() {
        sale.updateRules(SaleRules.none().withRetention(Duration.ofSeconds(1)));
        sale.buy(ORDER);
        payments.chargeOnce(ID);
        await().atMost(PATIENCE).until(() -> sale.order(ID).isEmpty());

        assertThatThrownBy(() -> onPaid(sale, ID, payments)).hasMessageContaining("by hand");
        assertThat(payments.isPaid(ID)).isTrue();
        assertThat(sale.stock("BOOT-42").sold()).isEqualTo(1);
    }

    @Test
    void thePaymentOfALostHoldIsKeptAndARetrySellsItsUnit() {
        payments.chargeOnce(ID); // Redis has lost the hold, and an operator has accepted that.

        assertThatThrownBy(() -> onPaid(sale, ID, payments)).hasMessageContaining("by hand");
        assertRepeatsLeave(OrderState.SOLD, true);
    }

    @Test
    void aBuyerWhoIsRefusedIsNotChargedAndMayTryAgain() {
        sale.buy(Order.of("order-16", "buyer-8", "BOOT-42", 1));
        checkOut(sale, ORDER, payments);
        assertThat(payments.isPaid(ID)).isFalse();

        sale.refund("order-16");
        checkOut(sale, ORDER, payments);
        assertRepeatsLeave(OrderState.SOLD, true);
    }

    @Test
    void aConfirmOfUnknownOutcomeKeepsThePaymentWhenItRunsLate() throws Exception {
        try (FaultProxy network = FaultProxy.to(REDIS.port());
                Latchkey distant = Latchkey.builder(network.url())
                        .timeout(Duration.ofSeconds(2))
                        .connect()) {
            sale.reserve(ORDER, PATIENCE);
            payments.chargeOnce(ID);
            distant.ping();
            Interception confirm = network.holdRequest(ID);
            network.refuse();
            assertThatThrownBy(() -> onPaid(distant.sale(name), ID, payments))
                    .isInstanceOf(OutcomeUnknownException.class);

            confirm.release();
            confirm.awaitAnswered(PATIENCE);
            assertThat(state()).isEqualTo(OrderState.SOLD);
            assertRepeatsLeave(OrderState.SOLD, true);
        }
    }

    private void assertRepeatsLeave(OrderState state, boolean paid) {
        for (int i = 0; i < 2; i++) {
            checkOut(sale, ORDER, payments);
            onPaid(sale, ID, payments);
            assertThat(state()).isEqualTo(state);
            assertThat(payments.isPaid(ID)).isEqualTo(paid);
            assertThat(sale.stock("BOOT-42").available()).isEqualTo(state == OrderState.SOLD ? 0 : 1);
        }
    }

    private OrderState state() {
        return sale.order(ID).orElseThrow().state();
    }
}
