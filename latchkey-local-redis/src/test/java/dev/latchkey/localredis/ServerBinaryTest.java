package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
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
        assertThat(versionOfBundled(folder)).contains("v=7.0");
    }

    @Test
    void theBundledBinaryRunsWhileOtherThreadsStartProcesses() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        try {
            Callable<String> unpackAndRun = () -> versionOfBundled(Files.createTempDirectory(folder, "server"));
            for (Future<String> version : threads.invokeAll(Collections.nCopies(8, unpackAndRun))) {
                assertThat(version.get()).contains("v=7.0");
            }
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void aBinaryThatCannotBeUnpackedFailsWithTheSystemsReason() throws IOException {
        Path obstacle = Files.createDirectory(folder.resolve("redis-server"));
        assertThatIOException()
                .isThrownBy(() -> ServerBinary.find(Map.of(), folder))
                .withMessageStartingWith("Cannot write " + obstacle)
                .withMessageContaining("directory");
    }

    private String versionOfBundled(Path into) throws Exception {
        Path bundled = ServerBinary.find(Map.of("PATH", bin.toString()), into);
        try (ChildProcess server = ChildProcess.start(List.of(bundled.toString(), "--version"))) {
            return server.awaitLine("Redis", Duration.ofSeconds(20));
        }
    }

    private Path program(String name) throws IOException {
        return Files.createFile(
                bin.resolve(name), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
}
