package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It checks that this JVM has no child process left.")
class ChildProcessTest {
    private static final Duration LIMIT = Duration.ofSeconds(20);

    @Test
    void carriesLinesBothWays() throws Exception {
        List<String> seen = new CopyOnWriteArrayList<>();
        try (ChildProcess cat = ChildProcess.start(List.of("cat"), seen::add)) {
            cat.send("first 库存");
            cat.send("second");
            assertThat(cat.awaitLine("sec", LIMIT)).isEqualTo("second");
            assertThat(cat.output()).isEqualTo("first 库存\nsecond");
            assertThat(seen).containsExactly("first 库存", "second");
        }
    }

    @Test
    void argumentsStayText() throws Exception {
        try (ChildProcess echo = ChildProcess.start(List.of("echo", "$HOME; * \"a  b\""))) {
            assertThat(echo.awaitLine("", LIMIT)).isEqualTo("$HOME; * \"a  b\"");
        }
    }

    @Test
    void doesNothingWhileFrozen() throws Exception {
        try (ChildProcess cat = ChildProcess.start(List.of("cat"))) {
            cat.freeze();
            cat.send("hello");
            assertThatIllegalStateException().isThrownBy(() -> cat.awaitLine("hello", Duration.ofMillis(200)));
            cat.thaw();
            assertThat(cat.awaitLine("hello", LIMIT)).isEqualTo("hello");
        }
    }

    @Test
    void canBeKilledWhileFrozen() {
        try (ChildProcess cat = ChildProcess.start(List.of("cat"))) {
            cat.freeze();
            cat.kill();
            assertThat(cat.isAlive()).isFalse();
            assertThatIllegalStateException().isThrownBy(cat::thaw);
        }
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Test
    void aProgramThatEndsEarlyIsReportedWithItsOutput() {
        try (ChildProcess missing = ChildProcess.start(List.of("/no/such/program"))) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> missing.awaitLine("ready", LIMIT))
                    .withMessageContaining("ended without printing")
                    .withMessageMatching("(?si).*(not found|no such file).*");
        }
    }
}
