package dev.latchkey.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** One Redis for each test class, and applications to run on it. */
abstract class StarterFixture {
    static final Duration PATIENCE = Duration.ofSeconds(30);
    static final boolean BOOT_3 = SpringBootVersion.getVersion().startsWith("3.");

    static LocalRedis redis;

    @BeforeAll
    static void startRedis() {
        redis = LocalRedis.start();
    }

    @AfterAll
    static void stopRedis() {
        redis.close();
    }

    /** The starter alone, which starts quickly. It has no address yet. */
    static ApplicationContextRunner starter() {
        Class<?>[] configurations = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("dev.latchkey."))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .toArray(Class<?>[]::new);
        return new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(configurations));
    }

    /** The starter among all of Boot's auto-configuration, with Spring Data Redis, Actuator and a fresh database. */
    static ApplicationContextRunner application() {
        return new ApplicationContextRunner()
                .withUserConfiguration(Everything.class)
                .withPropertyValues(settings());
    }

    /** As {@link #application}, to be closed by the caller. */
    static ConfigurableApplicationContext start(Class<?> beans, String... properties) {
        return new SpringApplicationBuilder(beans, Everything.class)
                .properties(settings())
                .properties(properties)
                .properties("spring.main.banner-mode=off")
                .registerShutdownHook(false)
                .run();
    }

    static String[] settings() {
        return StringUtils.concatenateStringArrays(addressOf(redis.port()), new String[] {
            "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration",
            "spring.data.redis.repositories.enabled=false"
        });
    }

    /** Takes the lock from its holder in this application, and waits until the holder can tell. */
    static void lose(ApplicationContext context, String name, Lease lease) {
        assertThat(context.getBean(Locks.class).lock(name).forceUnlock()).isTrue();
        until(() -> !lease.isValid());
    }

    static String[] addressOf(int port) {
        return new String[] {"spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + port};
    }

    static boolean isLocked(String name) {
        return redis.call("EXISTS", "lock:" + name).equals("1");
    }

    static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(PATIENCE)
                .until(condition);
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration(
            excludeName = "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration")
    static class Everything {}
}
