package dev.latchkey.spring;

import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.Subscription;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;

class ConsumerMetricsTest {
    @Test
    void failingEventsAreCountedOnceForEachGroupWhileItIsConsumed() {
        MeterRegistry meters = new SimpleMeterRegistry();
        LatchkeyMetrics metrics = new LatchkeyMetrics(meters);
        Gauge failing = meters.get("latchkey.consumer.failing").gauge();
        try (LocalRedis redis = LocalRedis.start();
                Latchkey latchkey =
                        Latchkey.builder(redis.url()).stockListener(metrics).connect()) {
            Sale sale = latchkey.createSale("drop", SaleRules.none());
            sale.cancel("a");
            sale.cancel("b");

            try (Subscription mail = sale.consume("mail", ConsumerMetricsTest::refuseOrders);
                    Subscription moreMail = sale.consume("mail", ConsumerMetricsTest::refuseOrders);
                    Subscription audit = sale.consume("audit", ConsumerMetricsTest::refuseOrders)) {
                until(() -> meters.get("latchkey.consumer.failures").counter().count() >= 12);
                until(() -> failing.value() == 4);
            }

            assertThat(failing.value()).isZero();
        }
    }

    private static void refuseOrders(SaleEvent event) {
        assertThat(event).isInstanceOf(SaleEvent.Created.class);
    }
}
