package dev.latchkey.lab.race;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.localredis.LocalRedis;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HoldTest {
    private static final Product PRODUCT = new Product("boot");

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @ParameterizedTest
    @CsvSource({"string, true", "string, false", "hash, true", "hash, false"})
    void aLockThatKeepsChangingHandsIsSeenAsItWasAtOneMoment(String type, boolean held) {
        if (held) {
            takeOrFree(type);
        }
        Hold.Server busy = (script, key) -> {
            String reply = redis.call("EVAL", script, "1", key);
            takeOrFree(type);
            return reply;
        };

        Optional<Hold> hold = Hold.on(List.of(busy), PRODUCT);

        assertThat(hold.isPresent()).isEqualTo(held);
        hold.ifPresent(seen -> {
            assertThat(seen.votes()).containsExactly("0:the owner");
            assertThat(seen.isForever()).isFalse();
            assertThat(seen.cannotHaveExpired()).isTrue();
        });
    }

    private void takeOrFree(String type) {
        String key = PRODUCT.lockKey();
        if (redis.call("DEL", key).equals("0")) {
            if (type.equals("hash")) {
                redis.call("HSET", key, "the owner", "1");
            } else {
                redis.call("SET", key, "the owner");
            }
            redis.call("EXPIRE", key, "600");
        }
    }
}
