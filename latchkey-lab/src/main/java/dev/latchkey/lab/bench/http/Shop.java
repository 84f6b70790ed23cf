package dev.latchkey.lab.bench.http;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Sale;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** The service in a process of its own, and the one thread that sends it all orders. */
final class Shop implements AutoCloseable {
    static final int HEAP_MB = 256;

    private static final long UNITS = 1_000_000_000_000L;
    private static final Duration START_LIMIT = Duration.ofMinutes(2);

    /** Eleven digits, so that with one letter an id has twelve characters. */
    private final AtomicLong numbers = new AtomicLong(10_000_000_000L);

    private final LocalRedis redis;
    private final ChildProcess service;
    private final URI address;
    private final Latchkey latchkey;
    private final EventLoopGroup loop;

    /**
     * A new stock behind one of the three calls.
     *
     * @param check fails unless exactly this many orders were taken
     */
    record Counter(String path, LongConsumer check) {}

    Shop(LocalRedis redis) throws InterruptedException {
        this.redis = redis;
        service = ChildProcess.start(ChildProcess.javaCommand(
                List.of("-Xmx" + HEAP_MB + "m", "-XX:+ExitOnOutOfMemoryError"),
                Rivals.class,
                "--port=0",
                "--no-ledger",
                "--redis=" + redis.url()));
        String ready = service.awaitLine("is ready at", START_LIMIT);
        address = URI.create(ready.substring(ready.indexOf("http")));
        latchkey = Latchkey.connect(redis.url());
        loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    }

    Counter latchkey() {
        Sale sale = Load.newSale(latchkey, UUID.randomUUID().toString(), UNITS);
        return new Counter("/v1/sales/" + sale.name(), orders -> {
            BenchmarkFailure.expect("units sold", orders, sale.stock(Load.SKU).sold());
            BenchmarkFailure.expect(
                    "units available", UNITS - orders, sale.stock(Load.SKU).available());
            BenchmarkFailure.expect("order records", orders, sale.info().orders());
        });
    }

    Counter redisson() {
        String key = UUID.randomUUID().toString();
        redis.call("SET", key, Long.toString(UNITS));
        return new Counter(
                "/redisson/sales/" + key,
                orders ->
                        BenchmarkFailure.expect("units sold", orders, UNITS - Long.parseLong(redis.call("GET", key))));
    }

    /** It keeps nothing, so its answers are all that can be checked. */
    Counter constant() {
        return new Counter("/constant/sales/" + UUID.randomUUID(), orders -> {});
    }

    List<Connection> connect(int connections) {
        return Stream.generate(() -> new Connection(loop, address))
                .limit(connections)
                .toList();
    }

    /** Orders one unit under a new id and buyer, and returns the answer's status. */
    CompletableFuture<Integer> order(Connection connection, Counter counter) {
        long number = numbers.getAndIncrement();
        return connection.put(
                counter.path() + "/orders/o" + number,
                "{\"buyer\":\"b" + number + "\",\"lines\":[{\"sku\":\"" + Load.SKU + "\",\"quantity\":1}]}");
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
        latchkey.close();
        service.close();
    }
}
