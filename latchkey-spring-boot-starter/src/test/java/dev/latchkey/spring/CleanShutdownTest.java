package dev.latchkey.spring;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.isLocked;
import static dev.latchkey.spring.StarterFixture.start;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.spring.locked.RunningCalls;
import jakarta.annotation.PreDestroy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.core.StringRedisTemplate;

@Isolated("It looks at all threads of the JVM.")
class CleanShutdownTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    static class Work {
        @Locked("#name")
        <T> T run(String name, Callable<T> work) throws Exception {
            return work.call();
        }

        @Locked("#name")
        CompletableFuture<String> later(String name, CompletableFuture<String> work) {
            return work;
        }
    }

    record Farewell(Work work, List<Boolean> locked) {
        @PreDestroy
        void say() throws Exception {
            locked.add(work.run("farewell", () -> isLocked(redis, "farewell")));
        }
    }

    @Import(Work.class)
    static class Closing {
        @Bean
        Farewell farewell(Work work) {
            return new Farewell(work, new ArrayList<>());
        }
    }

    @Test
    void shutdownLetsWorkEndFreesLocksAndLeavesNoThread() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        ConfigurableApplicationContext context = start(redis, Closing.class, "latchkey.ledger.enabled=true");
        Work work = context.getBean(Work.class);
        Farewell farewell = context.getBean(Farewell.class);
        StringRedisTemplate template = context.getBean(StringRedisTemplate.class);
        RunningCalls calls = context.getBean(RunningCalls.class);
        DistributedLock forgotten = context.getBean(Latchkey.class).lock("forgotten");
        CompletableFuture<String> unfinished = new CompletableFuture<>();
        CompletableFuture<String> result = work.later("future", unfinished);

        Thread closer = new Thread(() -> {
            forgotten.lock();
            context.close();
        });
        work.run("running", () -> {
            closer.start();
            until(() -> !calls.isRunning() && closer.getState() == Thread.State.TIMED_WAITING);
            assertThat(template.hasKey("lock:running")).isTrue();
            return work.run("nested", () -> "done");
        });
        assertThat(isLocked(redis, "forgotten")).isTrue();
        unfinished.complete("done");
        closer.join(PATIENCE.dividedBy(2).toMillis());
        assertThat(closer.isAlive()).as("waiting for its own lease").isFalse();

        assertThat(result).succeedsWithin(PATIENCE);
        assertThat(farewell.locked()).containsExactly(true);
        assertThat(List.of("forgotten", "future", "running")).noneMatch(name -> isLocked(redis, name));
        assertThatThrownBy(() -> work.run("late", () -> "ran")).hasMessageContaining("shut down");
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .noneMatch(thread ->
                                !before.contains(thread) && thread.getName().matches("(latchkey|lettuce).*")));
    }
}
