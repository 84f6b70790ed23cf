package dev.latchkey.spring;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.isLocked;
import static dev.latchkey.spring.StarterFixture.settings;
import static dev.latchkey.spring.StarterFixture.start;
import static dev.latchkey.spring.StarterFixture.starter;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.Locks;
import dev.latchkey.spring.StarterFixture.Everything;
import dev.latchkey.spring.locked.RunningCalls;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;

/** Shutdown of applications whose jobs hold explicit leases. */
class ShutdownTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

    private static void assertJobFinished(String name) {
        assertThat(redis.call("MGET", name + ":fenced", name + ":plain")).isEqualTo("done\ndone");
        assertThat(isLocked(redis, name)).isFalse();
    }

    @Test
    void aJobKeepsItsLeaseAndItsBeansUntilItEnds() throws Exception {
        ConfigurableApplicationContext context = start(redis, Everything.class, "latchkey.ledger.enabled=true");
        RunningCalls calls = context.getBean(RunningCalls.class);
        Lease lease = context.getBean(Latchkey.class).lock("job").acquire(PATIENCE);

        Thread closer = new Thread(context::close);
        closer.start();
        until(() -> !calls.isRunning() && closer.getState() == Thread.State.TIMED_WAITING);
        Job.finish(context, lease, "job");

        closer.join(PATIENCE.dividedBy(2).toMillis());
        assertThat(closer.isAlive()).as("still waiting after the last lease").isFalse();
        assertJobFinished("job");
    }

    public static class Job {
        public static void main(String[] args) throws IOException, InterruptedException {
            ApplicationContext context = SpringApplication.run(new Class<?>[] {Job.class, Everything.class}, args);
            Lease lease = context.getBean(Latchkey.class).lock("nightly").acquire(PATIENCE);
            System.out.println("holding");
            var unused = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
            finish(context, lease, "nightly");
        }

        /** Uses what a job may need, and closes its lease. The ledger must still record its order. */
        static void finish(ApplicationContext context, Lease lease, String name) {
            try (lease) {
                Latchkey latchkey = context.getBean(Latchkey.class);
                latchkey.fencedValue(name + ":fenced").set(lease, "done");
                context.getBean(StringRedisTemplate.class).opsForValue().set(name + ":plain", "done");
                Sale sale = latchkey.createSale(name, SaleRules.none());
                sale.load(Map.of("sku", 1L));
                sale.buy(Order.of(name, "buyer", "sku", 1));
                JdbcTemplate sql = context.getBean(JdbcTemplate.class);
                until(() -> sql.queryForList("SELECT order_id FROM latchkey_orders", String.class)
                        .contains(name));
            }
        }

        @EventListener(ContextClosedEvent.class)
        void closing() {
            System.out.println("closing");
        }
    }

    @Test
    @Tag("full")
    void afterSigtermNoOtherServerGetsTheLockOfAJobThatRunsOn() throws Exception {
        Duration lease = Duration.ofSeconds(3);
        List<String> options = new ArrayList<>(
                List.of("-XX:TieredStopAtLevel=1", "-Dlatchkey.ledger.enabled=true", "-Dlatchkey.lease=" + lease));
        for (String setting : settings(redis)) {
            options.add("-D" + setting);
        }
        try (ChildProcess job = ChildProcess.start(ChildProcess.javaCommand(options, Job.class));
                Latchkey other = Latchkey.connect(redis.url())) {
            DistributedLock lock = other.lock("nightly");
            job.awaitLine("holding", PATIENCE.multipliedBy(2));

            ProcessHandle.of(job.pid()).orElseThrow().destroy();
            job.awaitLine("closing", PATIENCE);
            assertThat(lock.tryAcquire(lease.plusSeconds(1))).isEmpty();

            job.send("go on");
            await().atMost(PATIENCE.dividedBy(2)).until(() -> !job.isAlive());
            assertJobFinished("nightly");
        }
    }

    @Test
    @Tag("full")
    @Execution(ExecutionMode.CONCURRENT)
    void everythingThatHangsSharesOneWaitAndItsLocksAreLeftToExpire() {
        Duration wait = Duration.ofSeconds(4);
        try (LocalServers servers = LocalServers.start(3)) {
            starter()
                    .withUserConfiguration(CleanShutdownTest.Work.class)
                    .withPropertyValues(addressOf(redis.port()))
                    .withPropertyValues(
                            "latchkey.shutdown-wait=" + wait,
                            "latchkey.quorum.urls=" + String.join(",", servers.urls()),
                            "latchkey.quorum.restart-guard=false")
                    .run(context -> {
                        List<Lease> leases = context.getBeansOfType(Locks.class).values().stream()
                                .map(client -> client.lock("hung")
                                        .acquireAsync(PATIENCE)
                                        .join())
                                .toList();
                        CompletableFuture<String> hanging = new CompletableFuture<>();
                        CompletableFuture<String> result = CompletableFuture.completedFuture("hanging")
                                .thenComposeAsync(name -> context.getBean(CleanShutdownTest.Work.class)
                                        .later(name, hanging));
                        until(context.getBean(Locks.class).lock("hanging")::isLocked);

                        long startNanos = System.nanoTime();
                        context.close();
                        assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
                                .isBetween(wait, wait.multipliedBy(2));

                        assertThat(leases).hasSize(2).noneMatch(Lease::isValid);
                        assertThat(isLocked(redis, "hung")).isTrue();
                        assertThat(servers.servers())
                                .filteredOn(server -> server.call("EXISTS", "lock:hung", "lock:hanging")
                                        .equals("2"))
                                .hasSizeGreaterThan(1);
                        hanging.complete("done");
                        assertThatThrownBy(result::join).hasCauseInstanceOf(LeaseLostException.class);
                    });
        }
    }
}
