package dev.latchkey.server.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataFolderTest {
    @TempDir
    Path path;

    @Test
    void anotherProcessFindsThePublishedRedis() throws Exception {
        DataFolder folder = new DataFolder(path);
        try (LocalRedis redis = LocalRedis.start();
                DataFolder.Publication published = folder.publishRedisUrl(redis.url())) {
            assertThat(folder.redisUrl()).isEqualTo(redis.url());
            assertThat(Files.getPosixFilePermissions(path.resolve("redis.url")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));

            ProcessBuilder command = Cli.process(Cli.QUICK_START, "import", "--sample", "--json");
            command.environment().put("LATCHKEY_DATA", path.toString());
            Process process = command.start();
            String out = new String(process.getInputStream().readAllBytes(), UTF_8);
            String err = new String(process.getErrorStream().readAllBytes(), UTF_8);

            assertThat(new Cli(process.waitFor(), out, err)
                            .exitsWith(0)
                            .json()
                            .get("added")
                            .asInt())
                    .isEqualTo(10);
            assertThat(redis.call("KEYS", "*:sale:levels:sample")).isNotEmpty();
        }
        assertThatThrownBy(folder::redisUrl).hasMessageContaining("No local Redis is running");
    }

    @Test
    void aFileThatAKilledServiceLeftIsNotFollowed() throws Exception {
        try (LocalRedis stranger = LocalRedis.start()) {
            Files.writeString(path.resolve("redis.url"), stranger.url());

            assertThatThrownBy(new DataFolder(path)::redisUrl).hasMessageContainingAll("no longer running", "--redis");
        }
    }

    @Test
    void lookingCreatesNothing() {
        DataFolder folder = new DataFolder(path.resolve("typo"));

        assertThatThrownBy(folder::redisUrl).hasMessageContainingAll("typo", "latchkey serve");
        assertThat(folder.path()).doesNotExist();
    }
}
