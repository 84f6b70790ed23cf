package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.RedisCounter;
import dev.latchkey.lab.bench.WrongTrial;
import dev.latchkey.localredis.LocalRedis;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class StockTrialsTest {
    @Test
    void sellingMoreThanTheStockFailsTheBenchmark() {
        WrongTrial.assertFails(
                redis -> StockTrials.of(StockWorkload.SOLD_OUT, StockClient.bare(redis.url(), Load.PLENTY)),
                "expected 100 accepted orders");
    }

    @Test
    void lostUpdatesFailTheBenchmark() {
        WrongTrial.assertFails(redis -> StockTrials.of(StockWorkload.BLOCKING, withoutLock(redis)), "units sold");
    }

    @Test
    void anAsynchronousOrderThatThrowsFailsTheBenchmark() {
        WrongTrial.assertFails(
                redis -> {
                    StockClient client = StockClient.bare(redis.url(), Load.PLENTY);
                    redis.call("SCRIPT", "FLUSH");
                    return StockTrials.of(StockWorkload.ASYNC, client);
                },
                "NOSCRIPT");
    }

    private static StockClient withoutLock(LocalRedis redis) {
        RedisCounter stock = RedisCounter.create(redis.url(), "stock:", Load.PLENTY);
        BooleanSupplier buy = () -> {
            stock.set(stock.get() - 1);
            return true;
        };
        return new StockClient(buy, CompletableFuture::new, () -> Load.PLENTY - stock.get(), stock::close);
    }
}
