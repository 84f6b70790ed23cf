package dev.latchkey;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.localredis.Interception;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.SingleServerFixture;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Running on a Lettuce client that the caller owns, with Lettuce's default of reconnecting and replaying. */
@Execution(CONCURRENT)
class CallersLettuceClientTest extends SingleServerFixture {
    private final RedisClient lettuce = closeLater(RedisClient.create(network.url()));

    @Test
    void closingClosesOnlyTheLibrarysConnections() throws Exception {
        StatefulRedisConnection<String, String> own = lettuce.connect();
        Latchkey client = borrowing(DEFAULTS);
        client.lock(name).acquire(PATIENCE);
        assertThat(own.sync().exists(key)).isOne();
        client.close();

        assertThat(own.sync().exists(key)).isZero();
        eventually(() -> assertThat(otherConnections()).isOne());
        assertThat(lettuce.connect().sync().ping()).isEqualTo("PONG");
    }

    @Test
    void renewalAndWakingGoOnAfterConnectionsAreCut() throws Exception {
        Lease lease = borrowing(DEFAULTS.withLease(ofSeconds(3))).lock(name).acquire(PATIENCE);
        awaitSubscribers(1);
        network.cut();
        assertStaysValid(lease, ofMillis(3500));
        awaitSubscribers(1);
        eventually(() -> assertThat(otherConnections()).isEqualTo(4));
    }

    @Test
    void lettuceDoesNotReplayAWriteUnseen() throws Exception {
        Latchkey client = borrowing(DEFAULTS);
        FencedValue value = client.fencedValue("stock");
        Lease old = client.lock(name).acquire(PATIENCE);
        value.get(old);
        Interception lost = loseNextReplyAndStayAway("applied");
        Background<Void> write = Background.run(() -> value.set(old, "applied"));
        lost.awaitAnswered(PATIENCE);
        deleteKey();
        connect(redis.url()).fencedValue("stock").get(newClientsLock().acquire(PATIENCE));

        network.heal();
        assertThat(write.failure()).isInstanceOf(OutcomeUnknownException.class);
    }

    @Test
    void itsFailuresComeInTheLibrarysOwnWords() {
        String password = "wr0ng-Zk4";
        RedisClient wrong = closeLater(RedisClient.create("redis://nobody:" + password + "@127.0.0.1:" + redis.port()));
        assertRefusal(Latchkey.builder(wrong)::connect, LatchkeyException.class, "password is wrong", password);
    }

    @Test
    void aClientWithoutAUrlIsNamedAsTheCause() {
        Latchkey.Builder builder = Latchkey.builder(closeLater(RedisClient.create()));
        assertThatThrownBy(builder::connect)
                .isExactlyInstanceOf(LatchkeyException.class)
                .hasMessageContaining("URL");
    }

    private Latchkey borrowing(Settings settings) {
        return closeLater(settings.connect(Latchkey.builder(lettuce)));
    }
}
