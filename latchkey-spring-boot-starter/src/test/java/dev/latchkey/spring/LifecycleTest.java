package dev.latchkey.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import jakarta.annotation.PreDestroy;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.publisher.Mono;

/** Start-up and shutdown of applications with locked methods and consumers. */
class LifecycleTest extends StarterFixture {
    private static ApplicationContextRunner with(Class<?>... beans) {
        return starter().withPropertyValues(addressOf(redis.port())).withUserConfiguration(beans);
    }

    static class Misspelt {
        @Locked("'product:' + #productId")
        void deduct(long id) {}
    }

    @Test
    void aMisspeltParameterFailsStartUp() {
        with(Misspelt.class)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("#productId is not a parameter"));
    }

    interface Till {
        @Locked("#name")
        boolean open(String name);
    }

    static class PlainTill implements Till {
        @Override
        public boolean open(String name) {
            return isLocked(name);
        }
    }

    @Test
    void anAnnotationOnAnInterfaceWorksWithoutBootsOwnProxying() {
        with(PlainTill.class)
                .run(context -> assertThat(context.getBean(Till.class).open("inherited"))
                        .isTrue());
    }

    static class Handler implements Function<String, Mono<Boolean>> {
        @Override
        @Locked("#name")
        public Mono<Boolean> apply(String name) {
            return Mono.just(CurrentLease.get().isValid());
        }
    }

    @Test
    void aMonoBehindAGenericInterfaceStaysAMono() {
        with(Handler.class).run(context -> {
            @SuppressWarnings("unchecked")
            Function<String, Mono<Boolean>> handler = context.getBean(Function.class);
            assertThat(handler.apply("generic").block(PATIENCE)).isTrue();
        });
    }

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
            locked.add(work.run("farewell", () -> isLocked("farewell")));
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
        ConfigurableApplicationContext context = start(Closing.class, "latchkey.ledger.enabled=true");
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
        assertThat(isLocked("forgotten")).isTrue();
        unfinished.complete("done");
        closer.join(PATIENCE.dividedBy(2).toMillis());
        assertThat(closer.isAlive()).as("waiting for its own lease").isFalse();

        assertThat(result).succeedsWithin(PATIENCE);
        assertThat(farewell.locked()).containsExactly(true);
        assertThat(List.of("forgotten", "future", "running")).noneMatch(StarterFixture::isLocked);
        assertThatThrownBy(() -> work.run("late", () -> "ran")).hasMessageContaining("shut down");
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .noneMatch(thread ->
                                !before.contains(thread) && thread.getName().matches("(latchkey|lettuce).*")));
    }

    static class Mailer {
        private final List<String> sent = new CopyOnWriteArrayList<>();

        @Locked("'mail:' + #event.order().id()")
        @SaleConsumer(sale = "${shop.sale}", group = "mail")
        void onBought(SaleEvent.Bought event) throws IOException {
            sent.add(event.order().id() + " " + CurrentLease.get().isValid());
            if (sent.size() == 1) {
                throw new IOException("The first try fails.");
            }
        }

        List<String> sent() {
            return sent;
        }
    }

    @Test
    void aConsumerWaitsForItsSaleRetriesAndResumesAfterARestart() {
        ApplicationContextRunner mailing = with(Mailer.class).withPropertyValues("shop.sale=mailed");
        for (String order : List.of("first", "second")) {
            mailing.run(context -> {
                Sale sale = context.getBean(Latchkey.class).createSale("mailed", SaleRules.none());
                sale.load(Map.of("sku", 5L));
                sale.buy(Order.of(order, "buyer", "sku", 1));
                List<String> sent = context.getBean(Mailer.class).sent();
                until(() -> sent.size() >= 2);
                assertThat(sent).containsExactly(order + " true", order + " true");
            });
        }
    }

    static class Twins {
        @SaleConsumer(sale = "sale", group = "mail")
        void bought(SaleEvent.Bought event) {}

        @SaleConsumer(sale = "sale", group = "mail")
        void refunded(SaleEvent.Refunded event) {}
    }

    static class Deferring {
        @SaleConsumer(sale = "sale", group = "mail")
        Mono<Void> on(SaleEvent event) {
            return Mono.empty();
        }
    }

    @Test
    void consumersThatWouldMissEventsFailStartUp() {
        with(Twins.class).run(context -> assertThat(context).getFailure().hasStackTraceContaining("its own group"));
        with(Deferring.class).run(context -> assertThat(context).getFailure().hasStackTraceContaining("return void"));
    }

    @EnableAutoConfiguration
    public static class Bare {
        public static void main(String[] args) {
            try (ConfigurableApplicationContext context = SpringApplication.run(Bare.class, args)) {
                System.out.println("valid: " + context.getBean(Bare.class).deduct(42) + " "
                        + context.getBean(Bare.class).later().block());
            }
        }

        @Locked("'product:' + #id")
        public boolean deduct(long id) {
            return CurrentLease.get().isValid();
        }

        @Locked("'later'")
        public Mono<Boolean> later() {
            return Mono.just(CurrentLease.get().isValid());
        }
    }

    @Test
    void nothingButSpringBootItselfIsNeeded() throws Exception {
        String optional =
                "(spring-(boot-)?(data|tx|transaction|persistence|jdbc|orm|r2dbc|sql|actuator|health|netty|micrometer|jackson)|micrometer-(core|jakarta)|jedis|aspectj|r2dbc|h2|Hikari).*";
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !new File(entry).getName().matches(optional))
                .collect(Collectors.joining(File.pathSeparator));
        assertThat(classPath).doesNotContain("spring-data-redis", "spring-tx");
        List<String> command = new ArrayList<>(ChildProcess.javaCommand(
                List.of("-XX:TieredStopAtLevel=1"), Bare.class, "--spring.data.redis.url=" + redis.url()));
        command.set(command.indexOf("-cp") + 1, classPath);
        try (ChildProcess bare = ChildProcess.start(command)) {
            bare.awaitLine("valid: true true", PATIENCE.multipliedBy(2));
        }
    }
}
