package dev.latchkey.server.serve;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.local.DataFolder;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Redis of a local service. It has every write on disk before it answers, and is started again if it dies. Its
 * password is new at each start and stands only in the data folder, so other users of the machine cannot get round the
 * service's tokens.
 */
final class OwnRedis implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OwnRedis.class);

    private final LocalRedis redis;
    private final DataFolder.Publication published;
    private final ScheduledExecutorService watch =
            Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "latchkey-redis-watch"));

    OwnRedis(DataFolder folder) {
        redis = LocalRedis.builder()
                .dataFolder(folder.create().redisFolder())
                .password(UUID.randomUUID().toString())
                .start();
        try {
            published = folder.publishRedisUrl(redis.url());
        } catch (RuntimeException e) {
            redis.close();
            throw e;
        }
        var unused = watch.scheduleWithFixedDelay(this::revive, 1, 1, SECONDS);
    }

    String url() {
        return redis.url();
    }

    private void revive() {
        try {
            if (!redis.isRunning()) {
                LOG.warn("The local Redis has ended, and is being started again.");
                redis.restart();
            }
        } catch (RuntimeException e) {
            LOG.error("The local Redis did not start: {}", e.getMessage());
        }
    }

    @Override
    public void close() {
        watch.shutdownNow();
        published.close();
        redis.close();
    }
}
