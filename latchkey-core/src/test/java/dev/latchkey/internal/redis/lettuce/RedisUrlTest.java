package dev.latchkey.internal.redis.lettuce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.lettuce.core.RedisURI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Host names that Compose and Kubernetes hand out, and that {@link java.net.URI} does not take for hosts. */
class RedisUrlTest {
    @ParameterizedTest
    @CsvSource({
        "redis://redis_cache:6380, redis_cache, 6380, 0",
        "redis://redis_cache, redis_cache, 6379, 0",
        "rediss://shop:p%40ss@shop_redis_1.internal:7000/3, shop_redis_1.internal, 7000, 3",
        "redis://redis.1cache:6380, redis.1cache, 6380, 0"
    })
    void aHostNameMayHaveUnderscores(String url, String host, int port, int database) {
        assertThat(RedisUrl.parse(url))
                .extracting(RedisURI::getHost, RedisURI::getPort, RedisURI::getDatabase)
                .containsExactly(host, port, database);
    }

    @Test
    void soMayASentinels() {
        assertThat(RedisUrl.parse("redis-sentinel://watch_1:26380,watch_2:26381#shop")
                        .getSentinels())
                .extracting(uri -> uri.getHost() + ":" + uri.getPort())
                .containsExactly("watch_1:26380", "watch_2:26381");
    }

    @Test
    void itsPortIsStillChecked() {
        assertThatIllegalArgumentException().isThrownBy(() -> RedisUrl.parse("redis://redis_cache:65536"));
        assertThatIllegalArgumentException().isThrownBy(() -> RedisUrl.parse("redis://redis_cache:port"));
    }
}
