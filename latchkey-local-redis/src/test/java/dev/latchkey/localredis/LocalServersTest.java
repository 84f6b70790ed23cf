package dev.latchkey.localredis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It checks that this JVM has no child process left.")
class LocalServersTest {
    @Test
    void healingKeepsTheDataOfAllButAServerThatRestartedEmpty() {
        try (LocalServers group = LocalServers.start(3)) {
            List<LocalRedis> servers = group.servers();
            servers.forEach(server -> server.call("SET", "key", "1"));
            servers.get(0).kill();
            servers.get(1).freeze();
            servers.get(2).call("SAVE");
            servers.get(2).restartEmpty();

            group.heal();

            assertThat(servers).map(server -> server.call("GET", "key")).containsExactly("1", "1", "");
            assertThat(group.urls()).hasSize(3).doesNotHaveDuplicates();
        }
    }

    @Test
    void aFailedStartLeavesNoProcess() {
        AtomicInteger started = new AtomicInteger();
        assertThatIllegalStateException()
                .isThrownBy(() -> LocalServers.start(
                        3, builder -> builder.config(started.incrementAndGet() < 3 ? "hz" : "no-such", "10")));
        assertThat(ProcessHandle.current().children()).isEmpty();
    }
}
