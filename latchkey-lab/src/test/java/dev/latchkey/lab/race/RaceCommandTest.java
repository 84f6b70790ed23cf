package dev.latchkey.lab.race;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.lab.Lab;
import dev.latchkey.lab.LabRun;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RaceCommandTest {
    private static final String PASSWORD = "open-sesame";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --shops 1                           | --shops must be from 2 to 8
            --buyers 201                        | --buyers must be from 2 to 200
            --stock 0                           | --stock must be from 1 to 10000
            --stock 2 --scenario killed         | --stock must be from 3
            --strategy mutex                    | latchkey-fenced
            --scenario ,                        | late-unlock
            --redis http://:open-sesame@x       | --redis takes one server
            --redis redis://:open-sesame^@x     | --redis takes one server
            --redis redis://:open-sesame@x:port | --redis takes one server
            """)
    void badFlagsAreRefusedWithWhatToDo(String flags, String advice) {
        LabRun run = race(flags);

        assertThat(run.refusal()).contains(advice);
        assertThat(run.err()).doesNotContain(PASSWORD).hasLineCount(1);
        assertThat(run.out()).isEmpty();
    }

    @Test
    void aWrongPasswordIsNamedAsTheCauseAndNotShown() {
        try (LocalRedis redis = LocalRedis.builder().password("another").start()) {
            LabRun run = race("--redis " + redis.url().replace("another", PASSWORD));

            assertThat(run.exitCode()).isEqualTo(3);
            assertThat(run.err())
                    .contains("the password is wrong")
                    .doesNotContain(PASSWORD)
                    .hasLineCount(1);
        }
    }

    @Test
    void onAGivenServerItPrintsOnlyJsonAndLeavesOnlyOthersKeys() throws Exception {
        try (LocalRedis redis = LocalRedis.builder().password(PASSWORD).start()) {
            redis.call("MSET", "stock", "7", "lock:stock", "theirs");

            LabRun run = raceWithoutStalls("--json --scenario calm --stock 1 --shops 2 --buyers 2"
                    + " --strategy redisson-fixed,latchkey-fenced,latchkey-stock --redis " + redis.url());

            assertThat(run.err()).isEmpty();
            assertThat(run.json()).hasSize(3).allSatisfy(cell -> {
                assertThat(cell.propertyNames()).contains("strategy", "stock", "ordersPerSecond");
                assertThat(cell.get("scenario").asString()).isEqualTo("calm");
                assertThat(cell.get("sold").asInt()).isOne();
                assertThat(cell.get("oversold").asInt()).isZero();
            });
            assertThat(redis.call("MGET", "stock", "lock:stock")).isEqualTo("7\ntheirs");
            assertThat(keysThatAreNotShared(redis)).containsExactlyInAnyOrder("stock", "lock:stock");
        }
    }

    @Test
    @Tag("full")
    void aCellThatShouldBeExactAndIsNotFailsTheRun() {
        try (LocalRedis redis = LocalRedis.start()) {
            CompletableFuture<LabRun> exit = CompletableFuture.supplyAsync(
                    () -> race("--scenario slow --strategy setnx-timer --stock 5 --shops 2 --buyers 2 --redis "
                            + redis.url()),
                    task -> new Thread(task).start());

            await().atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> {
                        redis.call("KEYS", "lock:*").lines().forEach(key -> redis.call("DEL", key));
                        return exit.isDone();
                    });

            assertThat(exit.join().exitCode()).isOne();
            assertThat(exit.join().err()).contains("setnx-timer in slow should be exact but was oversold");
        }
    }

    @Test
    @Tag("full")
    void stoppingTheRaceWhileAShopIsFrozenLeavesNoProcessAndNoKey() {
        try (LocalRedis redis = LocalRedis.start();
                ChildProcess race = ChildProcess.start(ChildProcess.javaCommand(
                        List.of("-XX:TieredStopAtLevel=1"),
                        Lab.class,
                        arguments("--scenario frozen --strategy setnx-del,setnx-lua --shops 2 --buyers 2 --redis "
                                + redis.url())))) {
            ProcessHandle parent = ProcessHandle.of(race.pid()).orElseThrow();
            await().atMost(Duration.ofMinutes(2)).until(() -> parent.children().anyMatch(RaceCommandTest::isFrozen));
            List<ProcessHandle> children = parent.children().toList();
            assertThat(keysThatAreNotShared(redis)).isNotEmpty();

            // SIGTERM starts the same shutdown as Ctrl-C, which a process in the background may be set to ignore.
            parent.destroy();

            await().atMost(Duration.ofMinutes(1))
                    .until(() -> !race.isAlive() && children.stream().noneMatch(ProcessHandle::isAlive));
            assertThat(keysThatAreNotShared(redis)).isEmpty();
            assertThat(race.output()).doesNotContain("Exception");
        }
    }

    @Test
    @Tag("full")
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void everyCellEndsAsExpected() throws Exception {
        assertThat(raceWithoutStalls("--scenario all --stock 40 --json").json()).hasSize(70);
    }

    private static List<String> keysThatAreNotShared(LocalRedis redis) {
        return redis.call("KEYS", "*")
                .lines()
                .filter(key -> !key.matches("latchkey:.*:(token|server)"))
                .toList();
    }

    private static boolean isFrozen(ProcessHandle process) {
        try (InputStream state = new ProcessBuilder("ps", "-o", "stat=", "-p", Long.toString(process.pid()))
                .start()
                .getInputStream()) {
            return new String(state.readAllBytes(), StandardCharsets.UTF_8)
                    .strip()
                    .startsWith("T");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private LabRun raceWithoutStalls(String flags) throws Exception {
        return Stalls.without(() -> race(flags), run -> run.exitCode() == 0);
    }

    private LabRun race(String flags) {
        return LabRun.of(arguments(flags));
    }

    private String[] arguments(String flags) {
        return Stream.concat(
                        Stream.of(
                                "race",
                                "--report",
                                folder.resolve("report.html").toString()),
                        Stream.of(flags.split(" ", -1)))
                .toArray(String[]::new);
    }
}
