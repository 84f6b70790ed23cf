package dev.latchkey.failover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.LocalSentinels;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import org.junit.jupiter.api.Test;

class SentinelFailoverTest extends FailoverContract<LocalSentinels> {
    SentinelFailoverTest() {
        super(LocalSentinels.builder().failureTimeout(FAILURE_TIMEOUT).start());
    }

    @Override
    Latchkey.Builder throughCallersClient() {
        return Latchkey.builder(closeLater(RedisClient.create()), RedisURI.create(servers.url()));
    }

    @Test
    void oneSentinelIsEnoughToConnectAndNoneIsNeededAfterwards() throws Exception {
        String url = servers.url();
        servers.sentinels().get(0).kill();
        servers.sentinels().get(1).kill();
        assertThatThrownBy(() -> Latchkey.connect(url + "x")).hasMessageContaining("no group of that name");
        Latchkey client = closeLater(Latchkey.connect(url));
        servers.sentinels().get(2).kill();

        assertThat(client.lock(name).tryAcquire()).isPresent();
        assertThatThrownBy(() -> Latchkey.connect(url))
                .isInstanceOf(RedisUnavailableException.class)
                .hasMessageContaining("Sentinels");
    }

    @Test
    void thePasswordServesThePrimaryAndAnySentinelThatWantsIt() {
        String url = servers.url();
        String right = url.replace("://", "://:s3cret@");
        assertRefusal(() -> Latchkey.connect(url + "x"), LatchkeyException.class, "no group of that name", "s3cret");

        primary.call("ACL", "SETUSER", "default", ">s3cret");
        assertThat(closeLater(Latchkey.connect(right)).lock("a").tryAcquire()).isPresent();
        assertRefusal(() -> Latchkey.connect(url), LatchkeyException.class, "requires a password", "s3cret");

        servers.sentinels().forEach(sentinel -> sentinel.call("ACL", "SETUSER", "default", ">s3cret"));
        assertThat(closeLater(Latchkey.connect(right)).lock("b").tryAcquire()).isPresent();
        assertRefusal(
                () -> Latchkey.connect(url.replace("://", "://:mistaken@")),
                LatchkeyException.class,
                "password is wrong",
                "mistaken");
    }

    @Test
    void theDatabaseInTheUrlIsThePrimarys() {
        Latchkey client = closeLater(Latchkey.connect(servers.url().replace("#", "/3#")));
        assertThat(client.lock(name).tryAcquire()).isPresent();
        assertThat(primary.info("keyspace")).containsOnlyKeys("db3");
    }
}
