package dev.latchkey.server.api;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SaleViewTest {
    @Test
    void theAnswerToAChangeLeavesOutSumsThatCountExpiredHolds() {
        try (LocalRedis redis = LocalRedis.start();
                Latchkey latchkey = Latchkey.builder(redis.url()).connect()) {
            Sale sale = latchkey.createSale("drop", SaleRules.none());
            sale.load(Map.of("A", 1000L));
            IntStream.range(0, 1000)
                    .mapToObj(n -> sale.reserveAsync(Order.of("hold" + n, "ann", "A", 1), ofHours(1)))
                    .toList()
                    .forEach(CompletableFuture::join);
            String holds = redis.call("KEYS", "*:sale:holds:drop");
            redis.call("ZUNIONSTORE", holds, "1", holds, "WEIGHTS", "0"); // Every deadline is now in the past.
            sale.pause();

            SaleView answer = SaleView.afterChange(sale);

            assertThat(answer.status()).isEqualTo(SaleStatus.PAUSED);
            assertThat(answer.available()).isEmpty();
            assertThat(answer.held()).isEmpty();
            assertThat(SaleView.of(sale).available()).contains(1000L);
            assertThat(SaleView.afterChange(sale).held()).contains(0L);
        }
    }
}
