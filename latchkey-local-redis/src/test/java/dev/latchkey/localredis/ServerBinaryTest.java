package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerBinaryTest {
    @TempDir
    Path bin;

    @TempDir
    Path folder;

    @Test
    void theNamedBinaryComesFirst() throws IOException {
        program("redis-server");
        Path named = program("valkey-server");
        Map<String, String> environment = Map.of("LATCHKEY_REDIS_SERVER", named.toString(), "PATH", bin.toString());
        assertThat(ServerBinary.find(environment, folder)).isEqualTo(named);
    }

    @Test
    void aWrongNameIsAnErrorAndNotAFallback() {
        assertThatIllegalStateException()
                .isThrownBy(() -> ServerBinary.find(Map.of("LATCHKEY_REDIS_SERVER", bin.toString()), folder))
                .withMessageContaining("LATCHKEY_REDIS_SERVER");
    }

    @Test
    void thePathComesSecond() throws IOException {
        Path onPath = program("redis-server");
        assertThat(ServerBinary.find(Map.of("PATH", folder + ":" + bin), folder))
                .isEqualTo(onPath);
    }

    @Test
    void theBundledBinaryComesLastAndRuns() throws Exception {
        Path bundled = ServerBinary.find(Map.of("PATH", bin.toString()), folder);
        try (ChildProcess server = ChildProcess.start(List.of(bundled.toString(), "--version"))) {
            assertThat(server.awaitLine("Redis", Duration.ofSeconds(20))).contains("v=7.0");
        }
    }

    private Path program(String name) throws IOException {
        return Files.createFile(
                bin.resolve(name), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
}
