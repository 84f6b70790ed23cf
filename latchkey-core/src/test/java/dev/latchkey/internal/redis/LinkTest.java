package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.internal.threads.TimerThread;
import dev.latchkey.localredis.LocalRedis;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A dial that is under way when a new server is met. The test decides how each of its two tries ends. */
class LinkTest {
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final Dialer dialer = Dialer.withOwnThreads();

    @AutoClose
    private final TimerThread scheduler = new TimerThread();

    private final BlockingQueue<CompletableFuture<StatefulRedisConnection<byte[], byte[]>>> tries =
            new LinkedBlockingQueue<>();

    private final ReconnectingConnection<StatefulRedisConnection<byte[], byte[]>> link = ReconnectingConnection.pinging(
            timeout -> {
                var next = new CompletableFuture<StatefulRedisConnection<byte[], byte[]>>();
                tries.add(next);
                return next;
            },
            connection -> connection,
            scheduler,
            PATIENCE,
            () -> {});

    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> dial;
    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> first;
    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> second;

    @BeforeEach
    void meetANewServer() throws InterruptedException {
        dial = link.connection();
        first = tries.take();
        link.leaveIf(connection -> false);
        second = tries.poll(30, SECONDS);
        assertThat(second).as("the second try").isNotNull();
    }

    @Test
    void aTryThatWasOnlySlowIsKeptAndTheOtherIsClosed() throws Exception {
        var slow = connect();
        var spare = connect();

        first.complete(slow);
        second.complete(spare);

        assertThat(dial.get(30, SECONDS)).isSameAs(slow);
        await().untilAsserted(() -> assertThat(spare.isOpen()).isFalse());
        assertThat(link.ifOpen()).containsSame(slow);
    }

    @Test
    void aTryThatWaitsForTheOldServerDecidesNothing() throws Exception {
        var fresh = connect();

        first.completeExceptionally(new TimeoutException());
        second.complete(fresh);

        assertThat(dial.get(30, SECONDS)).isSameAs(fresh);
    }

    @Test
    void aSecondTryThatFailsDoesNotWaitForTheFirst() {
        second.completeExceptionally(new TimeoutException());

        assertThat(dial).failsWithin(30, SECONDS).withThrowableThat().isInstanceOf(ExecutionException.class);
    }

    private StatefulRedisConnection<byte[], byte[]> connect() {
        return dialer.dial(Server.of(RedisURI.create(redis.url())), PATIENCE).join();
    }
}
