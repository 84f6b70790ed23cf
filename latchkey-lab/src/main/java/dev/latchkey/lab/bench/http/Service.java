package dev.latchkey.lab.bench.http;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Sale;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.LongConsumer;

/** The service in a process of its own. */
final class Service implements AutoCloseable {
    static final int HEAP_MB = 256;

    private static final Duration START_LIMIT = Duration.ofMinutes(2);

    private final LocalRedis redis;
    private final ChildProcess process;
    private final URI address;
    private final Latchkey latchkey;

    /**
     * A new stock behind one of the three calls.
     *
     * @param check fails unless exactly this many orders were taken
     */
    record Endpoint(URI sale, LongConsumer check) {}

    Service(LocalRedis redis) throws InterruptedException {
        this.redis = redis;
        process = ChildProcess.start(ChildProcess.javaCommand(
                List.of("-Xmx" + HEAP_MB + "m", "-XX:+ExitOnOutOfMemoryError"),
                PeerController.class,
                "--port=0",
                "--no-ledger",
                "--redis=" + redis.url()));
        String ready = process.awaitLine("is ready at", START_LIMIT);
        address = URI.create(ready.substring(ready.indexOf("http")));
        // It only sets sales up and checks them, which takes long while the overload run stalls Redis.
        latchkey = Latchkey.builder(redis.url()).timeout(Duration.ofSeconds(30)).connect();
    }

    Endpoint latchkey() {
        Sale sale = Load.newSale(latchkey, UUID.randomUUID().toString(), Load.PLENTY);
        return new Endpoint(address.resolve("/v1/sales/" + sale.name()), orders -> {
            var stock = sale.stock(Load.SKU);
            BenchmarkFailure.expect("units sold", orders, stock.sold());
            BenchmarkFailure.expect("units available", Load.PLENTY - orders, stock.available());
            BenchmarkFailure.expect("order records", orders, sale.info().orders());
        });
    }

    Endpoint redisson() {
        String key = UUID.randomUUID().toString();
        redis.call("SET", key, Long.toString(Load.PLENTY));
        return new Endpoint(
                address.resolve("/redisson/sales/" + key),
                orders -> BenchmarkFailure.expect(
                        "units sold", orders, Load.PLENTY - Long.parseLong(redis.call("GET", key))));
    }

    /** It keeps nothing, so its answers are all that can be checked. */
    Endpoint constant() {
        return new Endpoint(address.resolve("/constant/sales/" + UUID.randomUUID()), orders -> {});
    }

    @Override
    public void close() {
        latchkey.close();
        process.close();
    }
}
