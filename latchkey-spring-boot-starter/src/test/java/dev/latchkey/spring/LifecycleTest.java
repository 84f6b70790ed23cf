package dev.latchkey.spring;

import static dev.latchkey.spring.StarterFixture.PATIENCE;
import static dev.latchkey.spring.StarterFixture.addressOf;
import static dev.latchkey.spring.StarterFixture.isLocked;
import static dev.latchkey.spring.StarterFixture.starter;
import static dev.latchkey.spring.StarterFixture.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;

/** Start-up and restart of applications with locked methods and consumers. */
class LifecycleTest {
    @AutoClose
    private static final LocalRedis redis = LocalRedis.start();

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
            return isLocked(redis, name);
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
    @Execution(ExecutionMode.CONCURRENT)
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
