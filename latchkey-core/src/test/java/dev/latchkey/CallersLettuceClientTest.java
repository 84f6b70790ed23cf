package dev.latchkey;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.SingleServerFixture;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ClientOptions.ReauthenticateBehavior;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.protocol.ProtocolVersion;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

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

    @Test
    void aClusterClientsProtocolIsKept() throws Exception {
        LocalRedis node =
                closeLater(LocalRedis.builder().config("cluster-enabled", "yes").start());
        node.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        eventually(() -> assertThat(node.call("CLUSTER", "INFO")).contains("cluster_state:ok"));
        RedisClusterClient cluster = closeLater(RedisClusterClient.create(node.url()));
        cluster.setOptions(ClusterClientOptions.builder()
                .protocolVersion(ProtocolVersion.RESP2)
                .build());

        closeLater(DEFAULTS.connect(Latchkey.builder(cluster))).lock(name).acquire(PATIENCE);
        assertThat(node.call("CLIENT", "LIST")).contains("resp=2").doesNotContain("resp=3");
    }

    @Test
    void openConnectionsSignInAgainWhenTheCredentialsChange() throws Exception {
        redis.call("ACL", "SETUSER", "monday", "on", ">one", "~*", "&*", "+@all");
        redis.call("ACL", "SETUSER", "tuesday", "on", ">two", "~*", "&*", "+@all");
        Sinks.Many<RedisCredentials> logins = Sinks.many().replay().latest();
        logins.tryEmitNext(RedisCredentials.just("monday", "one")).orThrow();
        RedisURI address = RedisURI.create(redis.url());
        address.setCredentialsProvider(new RedisCredentialsProvider() {
            @Override
            public Mono<RedisCredentials> resolveCredentials() {
                return credentials().next();
            }

            @Override
            public boolean supportsStreaming() {
                return true;
            }

            @Override
            public Flux<RedisCredentials> credentials() {
                return logins.asFlux();
            }
        });
        lettuce.setOptions(ClientOptions.builder()
                .reauthenticateBehavior(ReauthenticateBehavior.ON_NEW_CREDENTIALS)
                .build());
        Latchkey client = closeLater(DEFAULTS.connect(Latchkey.builder(lettuce, address)));
        awaitSubscribers(1);

        logins.tryEmitNext(RedisCredentials.just("tuesday", "two")).orThrow();
        eventually(() -> assertThat(redis.call("CLIENT", "LIST")).doesNotContain("user=monday"));
        assertThat(client.lock(name).tryAcquire()).isPresent();
    }

    private Latchkey borrowing(Settings settings) {
        return closeLater(settings.connect(Latchkey.builder(lettuce)));
    }
}
