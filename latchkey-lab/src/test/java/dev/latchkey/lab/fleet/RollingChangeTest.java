package dev.latchkey.lab.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The steps of docs/migration.md, one server at a time, while all sell from one stock by reading and writing it. */
class RollingChangeTest {
    private static final int SERVERS = 3;
    private static final int STOCK = 1_000_000;
    private static final String LOCK = "product:42";

    private final LocalRedis redis = LocalRedis.start();
    private final String url = redis.url() + "/3";
    private final RedisClient client = RedisClient.create(url);
    private final RedisCommands<String, String> data = client.connect().sync();
    private final Runnable sale =
            Load.exclusive(() -> data.set("stock", Integer.toString(Integer.parseInt(data.get("stock")) - 1)));
    private final Deque<Running> fleet = new ArrayDeque<>();
    private int sold;

    private record Running(Server server, Load load) {}

    @AfterEach
    void closeEverything() {
        fleet.forEach(running -> running.load().askToStop());
        fleet.forEach(running -> running.server().close());
        client.shutdown();
        redis.close();
    }

    @Test
    void fromTheNewestRedisson() throws Exception {
        changeFrom(RedissonVersion.newest());
    }

    @Test
    @Tag("full")
    void fromTheOldestRedisson() throws Exception {
        changeFrom(RedissonVersion.oldest());
    }

    private void changeFrom(RedissonVersion version) throws Exception {
        data.set("stock", Integer.toString(STOCK));
        List<Callable<Server>> releases = List.of(
                () -> version.start(url, false),
                () -> Server.latchkey(Latchkey.builder(url).redissonCompatible(true)),
                () -> Server.latchkey(Latchkey.builder(url).keyPrefix("")));
        for (Callable<Server> release : releases) {
            for (int i = 0; i < SERVERS; i++) {
                if (fleet.size() == SERVERS) {
                    retireOldest();
                }
                Server server = release.call();
                fleet.add(new Running(server, new Load(server, LOCK, 2, sale)));
                fleet.forEach(running -> running.load().awaitMore(20));
            }
        }
        while (!fleet.isEmpty()) {
            retireOldest();
        }

        assertThat(data.get("stock")).isEqualTo(Integer.toString(STOCK - sold));
        assertThat(data.exists(LOCK)).isZero();
        assertThat(redis.info("keyspace")).containsOnlyKeys("db3");
    }

    private void retireOldest() throws Exception {
        Running oldest = fleet.element();
        oldest.load().stop();
        sold += oldest.load().grants();
        fleet.remove().server().close();
    }
}
