package dev.latchkey.failover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import org.junit.jupiter.api.Test;

class ClusterFailoverTest extends FailoverContract<LocalCluster> {
    ClusterFailoverTest() {
        super(LocalCluster.builder(3).failureTimeout(FAILURE_TIMEOUT).start());
    }

    @Override
    Latchkey.Builder throughCallersClient() {
        return Latchkey.builder(closeLater(RedisClusterClient.create(servers.url())));
    }

    @Test
    void theUrlOfAnyNodeIsEnough() throws Exception {
        for (LocalRedis node : servers.servers()) {
            try (Latchkey client = Latchkey.connect(node.url())) {
                client.lock(name).acquire(PATIENCE).close();
            }
        }
        RedisClient lettuce = closeLater(RedisClient.create(servers.url()));
        assertThatThrownBy(Latchkey.builder(lettuce)::connect).hasMessageContaining("Pass its RedisURI");
        Latchkey client = closeLater(
                Latchkey.builder(lettuce, RedisURI.create(servers.url())).connect());
        assertThat(client.lock(name).tryAcquire()).isPresent();
    }
}
