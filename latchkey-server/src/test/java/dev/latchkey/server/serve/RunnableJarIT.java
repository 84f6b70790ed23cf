package dev.latchkey.server.serve;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.server.Cli;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunnableJarIT {
    @TempDir
    Path folder;

    @Test
    void theJarAloneRunsASaleAndGrantsALockWithNoRedisInstalled() throws Exception {
        Files.copy(Path.of("target/dist/latchkey.jar"), folder.resolve("latchkey.jar"));
        Files.writeString(folder.resolve("application.properties"), "server.servlet.context-path=/another-programs");

        try (ChildProcess service = jar("serve", "--port", "0", "--redisson")) {
            Client api = KilledServiceTest.clientOf(service);
            api.put("/v1/sales/drop", "{'stock': {'BOOT-42': 3}}").ok();
            api.put("/v1/sales/drop/orders/1", Client.order("ann", "BOOT-42", 1))
                    .ok();

            assertThat(api.get("/v1/sales/drop/ledger").ok().get("state").asString())
                    .isEqualTo("OK");
            assertThat(List.of("/", "/assets/uplot.js", "/v1/openapi.json"))
                    .allMatch(path -> api.get(path).status() == 200);
            try (ChildProcess command = jar("stock", "--sale", "drop")) {
                assertThat(command.awaitLine("BOOT-42", Duration.ofSeconds(60))).containsPattern("3 +2 +0 +1");
            }

            api.put("/v1/locks/nightly-import/leases/" + UUID.randomUUID(), "{'leaseSeconds': 600}")
                    .ok();
            try (ChildProcess command = jar("locks", "--redisson")) {
                // In Latchkey's own layout the key would be "lock:nightly-import".
                assertThat(command.awaitLine("nightly-import", Duration.ofSeconds(60)))
                        .startsWith("nightly-import ");
            }
        }
    }

    /** Runs the jar in its own folder, which is also the home folder, with only {@code sh}'s tools on the path. */
    private ChildProcess jar(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                "sh",
                "-c",
                "cd \"$0\" && mkdir -p bin && ln -sf $(command -v mkdir) $(command -v rm) bin && PATH=\"$0/bin\" HOME=\"$0\" exec \"$@\"",
                folder.toString(),
                Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(Cli.QUICK_START);
        command.addAll(List.of("-jar", "latchkey.jar"));
        command.addAll(List.of(arguments));
        return ChildProcess.start(command);
    }
}
