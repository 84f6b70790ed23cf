package dev.latchkey.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "import",
                "sales",
                "stock",
                "order",
                "pause",
                "resume",
                "end",
                "purge",
                "export",
                "reconcile",
                "recover",
                "rebuild",
                "locks",
                "unlock",
                "run",
                "doctor"
            })
    void eachCommandHasHelpAndTheManualHasEachFlag(String command) throws Exception {
        String help = Cli.run(command, "--help").exitsWith(0).out();
        assertThat(help).contains("--redis", "Exit codes:");
        String manual =
                Files.readString(Path.of("../docs/commands.md")) + Files.readString(Path.of("../docs/import.md"));
        assertThat(Pattern.compile("--[a-z][a-z-]+[a-z]").matcher(help).results())
                .allSatisfy(flag -> assertThat(manual).contains(flag.group()));
    }

    @Test
    void theHelpListsTheExperimentsToo() {
        assertThat(Cli.run("--help").exitsWith(0).out()).contains("import", "doctor", "race", "bench", "chaos");
        assertThat(Cli.run().exitsWith(2).err()).contains("import");
    }

    @Test
    void noMessageShowsAPassword(@TempDir Path folder) {
        try (LocalRedis redis = LocalRedis.builder().password("right").start()) {
            String wrong = redis.url().replace("right", "hunter2");
            String database = "//127.0.0.1:" + redis.port() + "/shop?user=shop&password=hunter2";
            for (Cli failed : new Cli[] {
                Cli.run("locks", "--rediss", wrong).exitsWith(2),
                Cli.run("doctor", "--redis", wrong).exitsWith(3),
                Cli.run("doctor", "--redis", wrong.replace("hunter2", "hunter2/@"))
                        .exitsWith(2),
                Cli.run("reconcile", "--redis", redis.url(), "--data", folder, "--jdbc", "postgres:" + database)
                        .exitsWith(2)
            }) {
                assertThat(failed.err()).isNotBlank().doesNotContain("hunter2");
            }
        }
    }

    @Test
    void aNameThatTheLocaleHasMangledIsRefused(@TempDir Path folder) {
        assertThat(Cli.run("unlock", "caf\uFFFD", "--data", folder).exitsWith(2).err())
                .contains("LC_ALL");
    }
}
