package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class KilledJvmTest {
    private static final Duration LIMIT = Duration.ofSeconds(60);

    @TempDir
    Path temporary;

    /** Starts a Redis and another child, freezes both, and stays. */
    public static final class Parent {
        public static void main(String[] arguments) throws IOException {
            LocalRedis redis = LocalRedis.start();
            redis.restart();
            redis.call("SAVE");
            redis.freeze();
            ChildProcess.start(List.of("/bin/sleep", "120")).freeze();
            System.out.println("ready");
            System.in.readAllBytes();
        }

        private Parent() {}
    }

    /** Uses its child while it shuts down. */
    public static final class Draining {
        public static void main(String[] arguments) throws IOException {
            ChildProcess cat = ChildProcess.start(List.of("cat"));
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                cat.send("drained");
                System.out.println(assertDoesNotThrow(() -> cat.awaitLine("drained", LIMIT)) + " in full");
            }));
            System.out.println("ready");
            System.in.readAllBytes();
        }

        private Draining() {}
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aSignalToTheGroupLeavesChildrenRunningUntilTheJvmHasShutDown() throws Exception {
        try (ChildProcess jvm = ChildProcess.start(ChildProcess.javaCommand(List.of(), Draining.class))) {
            jvm.awaitLine("ready", LIMIT);
            signalGroupOf(jvm, "TERM");
            assertThat(jvm.awaitLine("in full", LIMIT)).isEqualTo("drained in full");
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aKillOfTheGroupLeavesNoProcessOrFile() throws Exception {
        try (ChildProcess jvm = startParent()) {
            List<ProcessHandle> family = familyOf(jvm);
            signalGroupOf(jvm, "KILL");
            assertNothingIsLeftOf(family);
        }
    }

    @Test
    void aKilledJvmLeavesNoProcessOrFile() throws Exception {
        try (ChildProcess jvm = startParent()) {
            List<ProcessHandle> family = familyOf(jvm);
            jvm.kill();
            assertNothingIsLeftOf(family);
        }
    }

    @Test
    void aSignalToTheWholeFamilyLeavesNoProcessOrFile() throws Exception {
        try (ChildProcess jvm = startParent()) {
            List<ProcessHandle> family = familyOf(jvm);
            family.forEach(ProcessHandle::destroy);
            ProcessHandle.of(jvm.pid()).orElseThrow().destroy();
            assertNothingIsLeftOf(family);
        }
    }

    /** Without a PATH that has Redis, so that the unpacked binary is among the files that must go. */
    private ChildProcess startParent() throws InterruptedException {
        List<String> command = new ArrayList<>(List.of("env", "-u", "PATH", "-u", "LATCHKEY_REDIS_SERVER"));
        command.addAll(ChildProcess.javaCommand(List.of("-Djava.io.tmpdir=" + temporary), Parent.class));
        ChildProcess jvm = ChildProcess.start(command);
        jvm.awaitLine("ready", LIMIT);
        assertThat(temporary).isDirectoryRecursivelyContaining("glob:**/redis-server");
        return jvm;
    }

    private static void signalGroupOf(ChildProcess jvm, String signal) throws Exception {
        Process kill = new ProcessBuilder("/bin/sh", "-c", "kill -s " + signal + " -- -" + jvm.pid()).start();
        assertThat(kill.waitFor()).isZero();
    }

    private static List<ProcessHandle> familyOf(ChildProcess jvm) {
        List<ProcessHandle> family =
                ProcessHandle.of(jvm.pid()).orElseThrow().descendants().toList();
        assertThat(family).as("two children and their guardians").hasSize(4);
        return family;
    }

    private void assertNothingIsLeftOf(List<ProcessHandle> family) {
        try {
            await().untilAsserted(() -> {
                // An orphan that has ended has no command, but counts as alive until the system reaps it.
                assertThat(family).allMatch(each -> each.info().command().isEmpty());
                assertThat(temporary).isEmptyDirectory();
            });
        } finally {
            family.forEach(ProcessHandle::destroyForcibly);
        }
    }
}
