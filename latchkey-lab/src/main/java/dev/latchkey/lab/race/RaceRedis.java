package dev.latchkey.lab.race;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.race.strategy.Product;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanIterator;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.springframework.core.NestedExceptionUtils;

/** The race's own connection to Redis: it names the keys, looks at the lock from outside, and cleans up. */
final class RaceRedis implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int SCAN_BATCH = 1_000;
    private static final String SALE_NAMES = "latchkey:v1:sales";
    private static final String URL_FORM =
            "--redis takes one server as redis://[[user]:password@]host[:port][/database], or rediss:// for TLS.";

    private final String runName = "latchkey-race:" + UUID.randomUUID();
    private final RedisClient client;
    private final RedisCommands<String, String> redis;
    private int products;

    RaceRedis(String url) {
        RedisURI uri = parse(url);
        uri.setTimeout(TIMEOUT);
        // Latchkey connects first, because plain Lettuce sometimes reports a refused password as a closed connection.
        Latchkey.builder(url).timeout(TIMEOUT).connect().close();
        client = RedisClient.create(uri);
        try {
            redis = client.connect().sync();
            if (redis.info("cluster").contains("cluster_enabled:1")) {
                throw new RedisException("it is part of a cluster, and the race needs a single server");
            }
        } catch (RedisException e) {
            client.shutdown();
            throw new IllegalStateException(
                    "Cannot use Redis at %s:%s: %s".formatted(uri.getHost(), uri.getPort(), rootMessage(e)), e);
        }
    }

    /** Refuses a URL that does not name one server, without repeating it, since it may hold a password. */
    static RedisURI parse(String url) {
        RedisURI uri;
        try {
            uri = RedisURI.create(url);
        } catch (RuntimeException malformed) {
            throw new IllegalArgumentException(URL_FORM);
        }
        // Lettuce takes an authority that it cannot split, password and all, for a host name.
        if (uri.getHost() == null || URI.create(url).getHost() == null) {
            throw new IllegalArgumentException(URL_FORM);
        }
        return uri;
    }

    Product newProduct() {
        return new Product(runName + ":" + ++products);
    }

    Optional<Hold> hold(Product product) {
        return Hold.on(List.of(this::eval), product);
    }

    private String eval(String script, String key) {
        return Objects.requireNonNullElse(redis.<String>eval(script, ScriptOutputType.VALUE, key), "");
    }

    /** Deletes every key with this run's name in it, which includes the libraries' side keys, and unlists its sales. */
    void deleteOwnKeys() {
        String pattern = "*" + runName + "*";
        try {
            ScanArgs ours = ScanArgs.Builder.matches(pattern).limit(SCAN_BATCH);
            ScanIterator.scan(redis, ours).forEachRemaining(redis::del);
            ScanIterator.sscan(redis, SALE_NAMES, ours).forEachRemaining(name -> redis.srem(SALE_NAMES, name));
        } catch (RedisException e) {
            throw new IllegalStateException(
                    "Could not delete the keys that match " + pattern + ": " + rootMessage(e), e);
        }
    }

    @Override
    public void close() {
        client.shutdown(Duration.ZERO, TIMEOUT);
    }

    private static String rootMessage(Throwable error) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(error).getMessage());
    }
}
