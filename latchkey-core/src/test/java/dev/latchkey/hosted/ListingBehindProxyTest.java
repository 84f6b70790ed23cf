package dev.latchkey.hosted;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.HeldLock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The held locks of two servers behind one address, for each way in which a proxy can treat {@code SCAN}. */
class ListingBehindProxyTest {
    private static final List<String> NAMES =
            IntStream.range(10, 20).mapToObj(i -> "{shop}:" + i).toList();

    @AutoClose
    private final LocalRedis first = LocalRedis.start();

    @AutoClose
    private final LocalRedis second = LocalRedis.start();

    @AutoClose
    private final StandIn proxy;

    ListingBehindProxyTest() throws IOException {
        proxy = new StandIn(first, second).refusing("unsupported command", "CLUSTER", "INFO");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lock:", ""})
    void aScanOfAllServersListsEveryLock(String prefix) {
        proxy.rewriting((command, reply) ->
                command.get(0).equals("SCAN") ? scanBoth(command.get(command.indexOf("MATCH") + 1)) : reply);
        try (Latchkey client = holdingAll(prefix)) {
            List<HeldLock> held = client.heldLocks(100);
            assertThat(held).extracting(HeldLock::name).isEqualTo(NAMES);
            assertThat(held).allMatch(HeldLock::forceUnlock);
            assertThat(client.heldLocks(100)).isEmpty();
        }
    }

    @Test
    void aScanOfOneServerIsFoundOut() {
        assertCannotList("only some of the servers");
    }

    @Test
    void aRefusedScanIsReported() {
        proxy.refusing("unsupported command", "SCAN");
        assertCannotList("refused SCAN (unsupported command)");
    }

    private void assertCannotList(String cause) {
        try (Latchkey client = holdingAll("lock:")) {
            assertThatThrownBy(() -> client.heldLocks(100))
                    .isExactlyInstanceOf(LatchkeyException.class)
                    .hasMessageContainingAll(cause, "by its name");
            assertThat(NAMES).allMatch(name -> client.heldLock(name).isPresent());
        }
    }

    private Latchkey holdingAll(String prefix) {
        Latchkey client = Latchkey.builder(proxy.url())
                .keyPrefix(prefix)
                .shutdownWait(Duration.ZERO)
                .connect();
        assertThat(NAMES).allMatch(name -> client.lock(name).tryAcquire().isPresent());
        return client;
    }

    private String scanBoth(String pattern) {
        List<String> keys = Stream.of(first, second)
                .flatMap(server -> server.call("KEYS", pattern).lines())
                .toList();
        return keys.stream()
                .map(key -> "$" + key.length() + "\r\n" + key + "\r\n")
                .collect(joining("", "*2\r\n$1\r\n0\r\n*" + keys.size() + "\r\n", ""));
    }
}
