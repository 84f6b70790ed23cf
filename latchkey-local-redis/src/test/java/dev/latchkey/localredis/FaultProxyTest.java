package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FaultProxyTest {
    private static final Duration LIMIT = Duration.ofSeconds(20);

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final FaultProxy proxy = FaultProxy.to(redis.port());

    @AutoClose
    private Wire wire;

    @BeforeEach
    void connect() throws IOException {
        wire = new Wire(proxy.port());
        assertThat(wire.ask("PING")).isEqualTo("+PONG");
    }

    @Test
    void passesLargeValuesUnchanged() throws Exception {
        String value = "0123456789".repeat(100_000);
        wire.send("*2\r\n$4\r\nECHO\r\n$" + value.length() + "\r\n" + value);
        assertThat(wire.reply()).isEqualTo("$" + value.length());
        assertThat(wire.reply()).isEqualTo(value);
    }

    @Test
    void delaysOfPipelinedCommandsOverlap() throws Exception {
        Duration delay = Duration.ofMillis(500);
        int commands = 40;
        proxy.delay(delay);
        long startNanos = System.nanoTime();
        for (int i = 1; i <= commands; i++) {
            wire.send("INCR n");
            // A call on the side keeps the replies from merging into one chunk.
            redis.call("PING");
        }
        for (int i = 1; i <= commands; i++) {
            assertThat(wire.reply()).isEqualTo(":" + i);
        }
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isBetween(delay, delay.multipliedBy(commands / 4));
    }

    @Test
    void dropsOneReplyAndCutsOnlyThatConnection() throws Exception {
        try (Wire other = new Wire(proxy.port())) {
            proxy.dropReply("INCR");
            assertThat(wire.ask("PING")).isEqualTo("+PONG");
            assertThat(wire.ask("INCR n")).isEqualTo(Wire.CLOSED);
            assertThat(other.ask("INCR n")).isEqualTo(":2");
        }
    }

    @Test
    void aRequestBehindABlockedOneStillRunsWhenItsReplyIsDropped() throws Exception {
        wire.send("BLPOP list 0");
        awaitBlockedClient();
        Interception dropped = proxy.dropReply("INCR");
        wire.send("INCR n");
        dropped.awaitCaught(LIMIT);
        assertThat(wire.staysQuiet()).isTrue();

        redis.call("RPUSH", "list", "x");

        dropped.awaitAnswered(LIMIT);
        assertThat(wire.reply()).isEqualTo(Wire.CLOSED);
        assertThat(redis.call("GET", "n")).isEqualTo("1");
    }

    @Test
    void aLargeRequestRunsWholeWhenItsReplyIsDropped() throws Exception {
        String value = "0123456789".repeat(100_000);
        Interception dropped = proxy.dropReply("APPEND");
        wire.send("*3\r\n$6\r\nAPPEND\r\n$1\r\nv\r\n$" + value.length() + "\r\n" + value);

        dropped.awaitAnswered(LIMIT);
        assertThat(wire.reply()).isEqualTo(Wire.CLOSED);
        assertThat(redis.call("STRLEN", "v")).isEqualTo("1000000");
    }

    @Test
    void aConnectionWhoseDroppedReplyNeverComesEndsWithItsClient() throws Exception {
        proxy.dropReply("BLPOP");
        wire.send("BLPOP list 0");
        awaitBlockedClient();

        wire.close();

        await().atMost(LIMIT).until(() -> connectionsToRedis() == 0);
    }

    @Test
    void aConnectionThatIsSilencedBeforeItsDroppedReplyStaysOpenToRedis() throws Exception {
        Interception dropped = proxy.dropReply("BLPOP");
        wire.send("BLPOP list 0");
        awaitBlockedClient();
        proxy.silenceExisting();

        redis.call("RPUSH", "list", "x");

        dropped.awaitAnswered(LIMIT);
        assertThat(wire.staysQuiet()).isTrue();
        assertThat(connectionsToRedis()).isEqualTo(1);
    }

    @Test
    void twoRequestsCaughtOnOneConnectionAreBothAnswered() throws Exception {
        Interception held = proxy.holdRequest("BLPOP");
        wire.send("BLPOP list 0");
        held.awaitCaught(LIMIT);
        Interception dropped = proxy.dropReply("INCR");
        wire.send("INCR n");
        held.release();
        dropped.awaitCaught(LIMIT);
        awaitBlockedClient();

        redis.call("RPUSH", "list", "x");

        held.awaitAnswered(LIMIT);
        dropped.awaitAnswered(LIMIT);
        assertThat(wire.reply()).isEqualTo(Wire.CLOSED);
    }

    @Test
    void matchesATextThatArrivesInTwoParts() throws Exception {
        proxy.dropReply("INCR");
        wire.sendPart("PING\r\nIN");
        assertThat(wire.reply()).isEqualTo("+PONG");
        assertThat(wire.ask("CR n")).isEqualTo(Wire.CLOSED);
    }

    @Test
    void doesNotMatchARequestThatHasAlreadyPassed() throws Exception {
        Interception late = proxy.dropReply("PING");
        assertThat(wire.ask("INCR n")).isEqualTo(":1");
        assertThatIllegalStateException().isThrownBy(() -> late.awaitCaught(Duration.ZERO));
    }

    @Test
    void holdsARequestAndThoseBehindItUntilReleased() throws Exception {
        Interception held = proxy.holdRequest("INCR");
        wire.send("INCR n");
        held.awaitCaught(LIMIT);
        wire.send("PING");
        assertThat(wire.staysQuiet()).isTrue();
        assertThat(redis.call("GET", "n")).isEmpty();
        held.release();
        assertThat(wire.reply()).isEqualTo(":1");
        assertThat(wire.reply()).isEqualTo("+PONG");
    }

    @Test
    void deliversAHeldRequestAfterItsClientHasGone() throws Exception {
        Interception held = proxy.holdRequest("INCR");
        wire.send("INCR n");
        held.awaitCaught(LIMIT);
        wire.close();
        proxy.cut();
        held.release();
        held.awaitAnswered(LIMIT);
        assertThat(redis.call("GET", "n")).isEqualTo("1");
    }

    @Test
    void cuttingEndsBothSidesAndAllowsNewConnections() throws Exception {
        proxy.cut();
        assertThat(wire.reply()).isEqualTo(Wire.CLOSED);
        await().until(() -> connectionsToRedis() == 0);
        assertThat(pingOnANewConnection()).isEqualTo("+PONG");
    }

    @Test
    void silenceStallsOldAndNewConnectionsUntilHealed() throws Exception {
        proxy.silence();
        try (Wire newcomer = new Wire(proxy.port())) {
            wire.send("INCR n");
            newcomer.send("PING");
            assertThat(wire.staysQuiet()).isTrue();
            assertThat(newcomer.staysQuiet()).isTrue();
            assertThat(redis.call("GET", "n")).isEmpty();
            proxy.heal();
            assertThat(wire.reply()).isEqualTo(":1");
            assertThat(newcomer.reply()).isEqualTo("+PONG");
        }
    }

    @Test
    void silencedConnectionsStaySilentWhileNewOnesWork() throws Exception {
        proxy.silenceExisting();
        proxy.heal();
        wire.send("INCR n");
        assertThat(pingOnANewConnection()).isEqualTo("+PONG");
        redis.call("CLIENT", "KILL", "TYPE", "normal");
        assertThat(wire.staysQuiet()).isTrue();
        assertThat(redis.call("GET", "n")).isEmpty();
    }

    @Test
    void refusesOnlyNewConnectionsUntilHealed() throws Exception {
        proxy.refuse();
        assertThat(pingOnANewConnection()).isEqualTo(Wire.CLOSED);
        assertThat(wire.ask("PING")).isEqualTo("+PONG");
        proxy.heal();
        assertThat(pingOnANewConnection()).isEqualTo("+PONG");
    }

    @Test
    void outlivesARestartOfRedis() throws Exception {
        redis.kill();
        assertThat(wire.reply()).isEqualTo(Wire.CLOSED);
        assertThat(pingOnANewConnection()).isEqualTo(Wire.CLOSED);
        redis.restart();
        assertThat(pingOnANewConnection()).isEqualTo("+PONG");
    }

    @Test
    void closingEndsEveryThreadWhateverTheFaults() throws Exception {
        Interception held = proxy.holdRequest("INCR");
        wire.send("INCR n");
        held.awaitCaught(LIMIT);
        proxy.silence();
        proxy.close();
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("fault-proxy-")));
        assertThat(redis.call("GET", "n")).isEmpty();
    }

    @Test
    void refusesValuesBeyondItsLimits() {
        assertThatIllegalArgumentException().isThrownBy(() -> FaultProxy.to(0));
        assertThatIllegalArgumentException().isThrownBy(() -> proxy.delay(Duration.ofMillis(-1)));
        assertThatIllegalArgumentException().isThrownBy(() -> proxy.delay(Duration.ofDays(1)));
        assertThatIllegalArgumentException().isThrownBy(() -> proxy.dropReply("x".repeat(1025)));
    }

    private String pingOnANewConnection() throws IOException {
        try (Wire fresh = new Wire(proxy.port())) {
            return fresh.ask("PING");
        } catch (SocketException e) {
            return Wire.CLOSED;
        }
    }

    private void awaitBlockedClient() {
        await().until(() -> "1".equals(redis.info("clients").get("blocked_clients")));
    }

    private long connectionsToRedis() {
        long theOneThatAsks = 1;
        return redis.call("CLIENT", "LIST").lines().count() - theOneThatAsks;
    }
}
