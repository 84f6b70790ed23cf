package dev.latchkey.stock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import java.util.List;

/** One sale's keys on a single server, for a test that makes Redis lose something without waiting for a restart. */
public record StoredSale(LocalRedis redis, String name) {
    public static final List<String> PARTS =
            List.of("meta", "levels", "skus", "orders", "buyers", "holds", "adjustments", "events");

    private static final String SAVE = """
            for _, key in ipairs(redis.call('KEYS', ARGV[1])) do
              redis.call('COPY', key, key, 'DB', 1)
            end""";

    private static final String GO_BACK = """
            redis.call('DEL', 'nothing', unpack(redis.call('KEYS', ARGV[1])))
            redis.call('SELECT', 1)
            for _, key in ipairs(redis.call('KEYS', ARGV[1])) do
              if string.find(key, ':sale:meta:', 1, true) then
                redis.call('HSET', key, 'server', 'former/primary')
              end
              redis.call('MOVE', key, 0)
            end""";

    /** Keeps a copy of the sale as it is now, for one {@link #goBack}. */
    public void save() {
        redis.call("EVAL", SAVE, "0", pattern("*"));
    }

    /** Leaves what a promoted replica would have, if its replication had stalled at {@link #save}. */
    public void goBack() {
        redis.call("EVAL", GO_BACK, "0", pattern("*"));
    }

    /** Deletes these keys, as eviction would. */
    public void lose(List<String> parts) {
        parts.forEach(part -> assertThat(redis.call("DEL", key(part))).as(part).isEqualTo("1"));
    }

    public void loseAll() {
        redis.call("KEYS", pattern("*")).lines().forEach(key -> redis.call("DEL", key));
    }

    public String key(String part) {
        return redis.call("KEYS", pattern(part));
    }

    /** Moves a hold's deadline into the past. */
    public void runOut(String orderId) {
        redis.call("ZADD", key("holds"), "XX", "1", orderId);
    }

    private String pattern(String part) {
        return "latchkey:*:sale:" + part + ":" + name;
    }
}
