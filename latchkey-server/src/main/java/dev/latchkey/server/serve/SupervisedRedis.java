package dev.latchkey.server.serve;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.local.DataFolder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Redis of a local service. It has every write on disk before it answers. Its password is new at each start and
 * only this user can read it, so other users of the machine cannot get round the service's tokens.
 *
 * <p>One thread checks that it runs and restarts it, with a growing pause, until {@link #close} interrupts that thread.
 */
final class SupervisedRedis implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SupervisedRedis.class);
    private static final long CHECK_MILLIS = 250;
    private static final int LAST_LINES = 4;
    private static final String READY = "eady to accept connections";

    private final String password = UUID.randomUUID().toString();
    private final Path files;
    private final LocalRedis redis;
    private final DataFolder.Publication published;
    private final Thread watch = new Thread(this::keepRunning, "latchkey-redis-watch");

    SupervisedRedis(DataFolder folder) {
        files = folder.create().redisFolder();
        redis = LocalRedis.builder().dataFolder(files).password(password).start();
        try {
            published = folder.publishRedisUrl(redis.url());
        } catch (RuntimeException e) {
            redis.close();
            throw e;
        }
        watch.start();
    }

    String url() {
        return redis.url();
    }

    private void keepRunning() {
        Backoff backoff = new Backoff();
        try {
            while (true) {
                long startNanos = System.nanoTime();
                while (redis.isRunning()) {
                    Thread.sleep(CHECK_MILLIS);
                }
                logAndPause("has ended", redis.log(), backoff.after(Duration.ofNanos(System.nanoTime() - startNanos)));
                restart(backoff);
            }
        } catch (InterruptedException closed) {
            // The service is stopping.
        }
    }

    private void restart(Backoff backoff) throws InterruptedException {
        while (true) {
            try {
                redis.restart();
                return;
            } catch (RuntimeException e) {
                logAndPause("did not start", String.valueOf(e.getMessage()), backoff.after(Duration.ZERO));
            }
        }
    }

    /** Redis reports a full disk as a short write at first, so the free space is given too. */
    private void logAndPause(String what, String output, Duration pause) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        LOG.error(
                "The local Redis {}, and is started again in {} s. The disk of {} has {} MB free. {}",
                what,
                pause.toSeconds(),
                files,
                files.toFile().getUsableSpace() >> 20,
                lastLogLines(output).replace(password, "***"));
        Thread.sleep(pause.toMillis());
    }

    private static String lastLogLines(String output) {
        List<String> lines = output.contains(READY)
                ? output.substring(output.lastIndexOf(READY)).lines().skip(1).toList()
                : output.lines().toList();
        return lines.isEmpty()
                ? "It logged no reason, so it was probably killed, perhaps for lack of memory."
                : "Its last lines: "
                        + String.join(" | ", lines.subList(Math.max(0, lines.size() - LAST_LINES), lines.size()));
    }

    @Override
    public void close() {
        watch.interrupt();
        published.close();
        redis.close();
    }
}
