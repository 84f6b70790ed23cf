package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.RedisCounter;
import dev.latchkey.lab.redisson.RedissonSetup;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/**
 * One client that sells one SKU, a unit at a time, from a stock of its own.
 *
 * @param buy places a new order and returns whether it was accepted
 * @param sold returns how many units have left the stock, according to Redis
 */
public record StockClient(
        BooleanSupplier buy, Supplier<CompletionStage<Boolean>> buyAsync, LongSupplier sold, Runnable shutdown) {
    static StockClient of(LatchkeySale sale, Runnable shutdown) {
        return new StockClient(sale::buy, sale::buyAsync, sale::sold, shutdown);
    }

    /** The least that can sell without overselling: one script call for each order, which checks and lowers a number. */
    public static StockClient bare(String url, long units) {
        RedisCounter stock = RedisCounter.create(url, "stock:", units);
        StatefulRedisConnection<String, String> redis = stock.connection();
        var script = RedisScript.of(new ClassPathResource("decrement.lua", StockClient.class));
        String digest = redis.sync().scriptLoad(script.getScriptAsString());
        return new StockClient(
                () -> redis.sync().<Boolean>evalsha(digest, ScriptOutputType.BOOLEAN, stock.key()),
                () -> redis.async().evalsha(digest, ScriptOutputType.BOOLEAN, stock.key()),
                () -> units - stock.get(),
                stock::close);
    }

    /** The usual recipe: Redisson's lock around GET and SET. */
    static StockClient redisson(String url, long units) {
        RedissonClient redisson = Redisson.create(RedissonSetup.tuned(url));
        RedisCounter stock = RedisCounter.create(url, "stock:", units);
        Lock lock = redisson.getLock("lock:" + stock.key());
        return new StockClient(
                () -> buyLocked(lock, stock),
                () -> CompletableFuture.failedFuture(new UnsupportedOperationException("This recipe blocks")),
                () -> units - stock.get(),
                () -> {
                    redisson.shutdown();
                    stock.close();
                });
    }

    private static boolean buyLocked(Lock lock, RedisCounter stock) {
        lock.lock();
        try {
            long left = stock.get();
            if (left > 0) {
                stock.set(left - 1);
            }
            return left > 0;
        } finally {
            lock.unlock();
        }
    }
}
