package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class SeveralLocksOverSlowNetworkTest extends SingleServerFixture {
    @Test
    void manyRoundTripsOutlastTheWaitByNoMoreThanOneTimeout() throws Exception {
        List<String> names = IntStream.range(0, 100).mapToObj(i -> name + i).toList();
        Duration timeout = ofSeconds(5);
        MultiLock all = distantClient(DEFAULTS.withTimeout(timeout)).lockAll(names);
        network.delay(ofMillis(100));
        assertThat(failureWithin(timeout, all.acquireAsync(Duration.ZERO)))
                .isInstanceOf(RedisUnavailableException.class)
                .hasMessageContaining("longer wait");
        assertThat(newClient().lockAll(names).tryAcquire(PATIENCE)).isPresent();
    }

    @Test
    void aSlowRefusalAndTheReleasesAfterItShareOneTimeout() throws Exception {
        Duration timeout = ofSeconds(5);
        String last = name + ":last";
        newClient().lock(last).acquire(PATIENCE);
        MultiLock both = distantClient(DEFAULTS.withTimeout(timeout)).lockAll(name, last);
        network.delay(ofMillis(1500));
        var unused = network.holdRequest("\r\nrelease\r\n");
        assertThat(failureWithin(timeout, both.acquireAsync(Duration.ZERO))).isInstanceOf(LockTimeoutException.class);
    }
}
