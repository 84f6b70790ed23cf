package dev.latchkey;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.testing.SingleServerFixture;
import io.lettuce.core.RedisCredentialsProvider.ImmediateRedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What a URL and the builder's options can say, and what is said back when they are wrong. */
@Execution(CONCURRENT)
class ConnectingTest extends SingleServerFixture {
    private static final String PASSWORD = "s3cr3t-Xq7";

    private final String address = "127.0.0.1:" + redis.port();

    @Test
    void theDefaultsAreAThirtySecondLeaseUnderTheLockPrefix() throws Exception {
        closeLater(Latchkey.connect(redis.url())).lock(name).acquire(PATIENCE);
        assertThat(Long.parseLong(redis.call("PTTL", "lock:" + name))).isBetween(20_000L, 30_000L);
    }

    @Test
    void aPasswordWithPunctuationWorksAcrossARestart() throws Exception {
        LocalRedis guarded =
                closeLater(LocalRedis.builder().password(PASSWORD + " @:/?#%密").start());
        DistributedLock lock = connect(guarded.url()).lock(name);
        lock.acquire(PATIENCE).close();
        guarded.restart();
        lock.acquire(PATIENCE);
        assertThat(guarded.call("EXISTS", key)).isEqualTo("1");
        assertThat(logs.everything()).doesNotContain(PASSWORD);
    }

    /** With any other provider, Lettuce 7 signs in on a thread of its own and may reject a connection's first command. */
    @Test
    void theCredentialsOfAUrlAreImmediate() {
        RedisURI primary =
                connect(urlOfUser(PASSWORD, "~*", "&*", "+@all")).primaries().get(0);
        assertThat(primary.getCredentialsProvider()).isInstanceOf(ImmediateRedisCredentialsProvider.class);
    }

    @Test
    void everyConnectionSignsInAsTheAclUser() throws Exception {
        connect(urlOfUser(PASSWORD, "~*", "&*", "+@all")).lock(name).acquire(PATIENCE);
        eventually(() -> assertThat(redis.call("CLIENT", "LIST").lines().filter(line -> line.contains("user=shop")))
                .hasSize(4));
    }

    @Test
    void aDatabaseNumberKeepsItsLocksApartAcrossAReconnect() throws Exception {
        newClientsLock().acquire(PATIENCE);
        DistributedLock lock =
                connect(network.url() + "/3", DEFAULTS.withLease(SHORT_LEASE)).lock(name);
        network.cut();
        Lease lease = lock.tryAcquire().orElseThrow();
        assertStaysValid(lease, SHORT_LEASE.plusMillis(500));
        assertThat(redis.call("INFO", "keyspace")).contains("db3:");
    }

    @Test
    void aWrongOrMissingPasswordIsNamedAsTheCause() {
        LocalRedis guarded =
                closeLater(LocalRedis.builder().password("the right one").start());
        String guardedAddress = "127.0.0.1:" + guarded.port();
        assertRefused("redis://:" + PASSWORD + "@" + guardedAddress, LatchkeyException.class, "password is wrong");
        assertRefused("redis://nobody:" + PASSWORD + "@" + guardedAddress, LatchkeyException.class, "user name");
        assertRefused("redis://" + guardedAddress, LatchkeyException.class, "requires a password");
    }

    @Test
    void aServerThatQuotesTheHandshakeBackDoesNotRevealThePassword() {
        LocalRedis odd = closeLater(LocalRedis.builder()
                .config("rename-command", "HELLO", "")
                .config("rename-command", "AUTH", "")
                .start());
        assertRefused("redis://:" + PASSWORD + "@127.0.0.1:" + odd.port(), LatchkeyException.class, "handshake");
    }

    @Test
    void aPasswordThatIsChangedLaterFailsCallsWithTheCause() {
        DistributedLock lock =
                connect(urlOfUser(PASSWORD, "~*", "&*", "+@all"), IMPATIENT).lock(name);
        redis.call("ACL", "SETUSER", "shop", "resetpass", ">another");
        redis.call("CLIENT", "KILL", "USER", "shop");
        assertRefusal(lock::tryAcquire, LatchkeyException.class, "password is wrong", PASSWORD);
    }

    @Test
    void aDatabaseThatDoesNotExistIsNamedAsTheCause() {
        assertRefused(urlOfUser(PASSWORD, "+@all") + "/99", LatchkeyException.class, "database");
    }

    @Test
    void anAddressWhereNothingListensIsNamedAsTheCause() {
        redis.kill();
        assertRefused(
                "redis://:" + PASSWORD + "@" + address,
                RedisUnavailableException.class,
                address + ": the connection was refused");
    }

    @Test
    void aServerThatNeverAnswersDoesNotHangTheConnect() {
        redis.freeze();
        assertRefused("redis://:" + PASSWORD + "@" + address, RedisUnavailableException.class, "did not answer");
    }

    @Test
    void aServerThatIsBusyWithAScriptIsNamedAsTheCause() throws Exception {
        redis.call("CONFIG", "SET", "lua-time-limit", "1");
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), redis.port())) {
            socket.getOutputStream().write("EVAL \"while true do end\" 0\r\n".getBytes(UTF_8));
            eventually(() -> assertThatThrownBy(() -> redis.call("PING")).hasMessageContaining("BUSY"));
            assertRefused(redis.url(), RedisUnavailableException.class, "busy with a script");
            assertRefused(redis.url() + "/3", RedisUnavailableException.class, "busy with a script");
        } finally {
            redis.kill();
        }
    }

    @Test
    void aMalformedUrlIsRefusedWithoutBeingQuoted() {
        List<String> urls = List.of(
                "",
                address,
                "http://:" + PASSWORD + "@" + address,
                "redis://:" + PASSWORD,
                "redis://:" + PASSWORD + " x@" + address,
                "redis://:" + PASSWORD + "%zz@" + address,
                "redis://:x/" + PASSWORD + "@" + address,
                "redis://:x@" + PASSWORD + "@" + address,
                "redis://:" + PASSWORD + "#x@" + address,
                "redis://:" + PASSWORD + "@127.0.0.1:port",
                "redis://:" + PASSWORD + "@127.0.0.1:99999",
                "redis://:" + PASSWORD + "@" + address + "/first");
        assertThat(urls)
                .allSatisfy(url -> assertRefusal(
                        () -> Latchkey.builder(url), IllegalArgumentException.class, "redis://", PASSWORD));
    }

    @Test
    void optionsOutsideTheirRangesAreRefusedAsTheyAreSet() {
        Latchkey.Builder builder = Latchkey.builder(redis.url());
        for (Duration bad : List.of(Duration.ZERO, ofMillis(-1), ofNanos(999_999), ChronoUnit.FOREVER.getDuration())) {
            assertThatIllegalArgumentException().isThrownBy(() -> builder.lease(bad));
            assertThatIllegalArgumentException().isThrownBy(() -> builder.timeout(bad));
            assertThatIllegalArgumentException().isThrownBy(() -> builder.maxHold(bad));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.lease(ofMillis(99)))
                .withMessageContaining("100 ms");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.lease(ofDays(31)))
                .withMessageContaining("30 days");
        assertThatIllegalArgumentException().isThrownBy(() -> builder.keyPrefix("x".repeat(1025)));
    }

    private void assertRefused(String url, Class<?> type, String cause) {
        assertRefusal(() -> Latchkey.connect(url).close(), type, cause, PASSWORD);
    }
}
