package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It checks that this JVM has no child process left.")
class LocalRedisTest {
    @Test
    void answersCommandsAsText() {
        try (LocalRedis redis = LocalRedis.start()) {
            assertThat(redis.call("SET", "库存 🔑", "a\r\nb")).isEqualTo("OK");
            assertThat(redis.call("GET", "库存 🔑")).isEqualTo("a\r\nb");
            assertThat(redis.call("GET", "absent")).isEmpty();
            assertThat(redis.call("RPUSH", "list", "x", "y")).isEqualTo("2");
            assertThat(redis.call("LRANGE", "list", "0", "-1")).isEqualTo("x\ny");
            assertThatIllegalStateException()
                    .isThrownBy(() -> redis.call("GET", "list"))
                    .withMessageContaining("WRONGTYPE");
        }
    }

    @Test
    void reportsItsOwnAddressAndProcess() {
        try (LocalRedis redis = LocalRedis.start()) {
            assertThat(redis.url()).isEqualTo("redis://127.0.0.1:" + redis.port());
            assertThat(redis.call("CONFIG", "GET", "bind")).isEqualTo("bind\n127.0.0.1");
            assertThat(redis.call("INFO", "server").lines()).contains("process_id:" + redis.pid());
        }
    }

    @Test
    void settingsAndPasswordsStayText() throws Exception {
        String password = "p@ss \"wörd\"\\\nport 1";
        try (LocalRedis redis = LocalRedis.builder()
                        .password(password)
                        .config("maxmemory", "2mb")
                        .start();
                Wire stranger = new Wire(redis.port())) {
            assertThat(redis.call("CONFIG", "GET", "maxmemory")).endsWith("2097152");
            assertThat(URI.create(redis.url()).getUserInfo()).isEqualTo(":" + password);
            assertThat(stranger.ask("PING")).startsWith("-NOAUTH");
        }
    }

    @Test
    void aBadSettingIsRefusedWithTheReason() {
        assertThatIllegalStateException()
                .isThrownBy(() -> LocalRedis.builder().config("no-such", "1").start())
                .withMessageContaining("Bad directive");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LocalRedis.builder().config("daemonize", "yes"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LocalRedis.builder().config("maxmemory 2mb"));
    }

    @Test
    void comesBackEmptyOnTheSamePort() {
        try (LocalRedis redis = LocalRedis.start()) {
            redis.call("SET", "key", "1");
            redis.kill();
            assertThatThrownBy(() -> redis.call("PING")).isInstanceOf(UncheckedIOException.class);
            redis.restart();
            assertThat(redis.call("DBSIZE")).isEqualTo("0");
        }
    }

    @Test
    void answersNothingWhileFrozenEvenAfterARestart() throws Exception {
        try (LocalRedis redis = LocalRedis.start()) {
            redis.restart();
            try (Wire wire = new Wire(redis.port())) {
                redis.freeze();
                wire.send("PING");
                assertThat(wire.staysQuiet()).isTrue();
                redis.thaw();
                assertThat(wire.reply()).isEqualTo("+PONG");
            }
        }
    }

    @Test
    void closingLeavesNoProcessOrFile() {
        LocalRedis redis = LocalRedis.start();
        Path folder = folderOf(redis);
        redis.freeze();
        redis.close();
        redis.close();
        assertThat(ProcessHandle.current().children()).isEmpty();
        assertThat(folder).doesNotExist();
        assertThatIllegalStateException().isThrownBy(redis::restart);
    }

    private static Path folderOf(LocalRedis redis) {
        return Path.of(redis.call("CONFIG", "GET", "dir").lines().toList().get(1));
    }
}
