package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataFolderTest {
    @Test
    void theDataOutlivesTheServer(@TempDir Path parent) {
        LocalRedis.Builder builder = LocalRedis.builder().dataFolder(parent.resolve("my data"));
        try (LocalRedis redis = builder.start()) {
            redis.call("SET", "key", "1");
            assertThat(redis.call("CONFIG", "GET", "appendfsync")).endsWith("always");
            assertThatIllegalStateException().isThrownBy(redis::restartEmpty);
        }
        try (LocalRedis redis = builder.start()) {
            assertThat(redis.call("GET", "key")).isEqualTo("1");
        }
    }

    @Test
    void aSecondServerIsRefusedInThisJvmAndInAnother(@TempDir Path folder) throws InterruptedException {
        try (LocalRedis first = LocalRedis.builder().dataFolder(folder).start()) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> Second.main(folder.toString()))
                    .withMessageContaining("Another Redis");
            try (ChildProcess other =
                    ChildProcess.start(ChildProcess.javaCommand(List.of(), Second.class, folder.toString()))) {
                assertThat(other.awaitLine("Another Redis", Duration.ofSeconds(30)))
                        .contains("name another folder");
            }
            assertThat(first.isRunning()).isTrue();
        }
    }

    @Test
    void aFileIsNoFolder(@TempDir Path parent) throws Exception {
        Path file = Files.createFile(parent.resolve("file"));
        assertThatThrownBy(() -> Second.main(file.toString())).hasMessageContaining("Cannot keep data in");
    }

    static final class Second {
        private Second() {}

        public static void main(String... folder) {
            LocalRedis.builder().dataFolder(Path.of(folder[0])).start().close();
        }
    }
}
