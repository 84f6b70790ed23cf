package dev.latchkey.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import dev.latchkey.spring.annotation.AnnotationReader;
import dev.latchkey.spring.locked.LockedAttributes;
import java.time.Duration;
import java.util.concurrent.Callable;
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

/** Applications to test. Test classes run side by side, so each has a Redis of its own. */
public final class StarterFixture {
    public static final Duration PATIENCE = Duration.ofSeconds(30);
    public static final boolean BOOT_3 = SpringBootVersion.getVersion().startsWith("3.");

    public static final AnnotationReader<LockedAttributes> LOCKED = LockedAutoConfiguration.LOCKED;

    private StarterFixture() {}

    /** The starter alone, which starts quickly. It has no address yet. */
    public static ApplicationContextRunner starter() {
        Class<?>[] configurations = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("dev.latchkey."))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .toArray(Class<?>[]::new);
        return new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(configurations));
    }

    /** The starter among all of Boot's auto-configuration, with Spring Data Redis, Actuator and a fresh database. */
    public static ApplicationContextRunner application(LocalRedis redis) {
        return new ApplicationContextRunner()
                .withUserConfiguration(Everything.class)
                .withPropertyValues(settings(redis));
    }

    /** As {@link #application}, to be closed by the caller. */
    public static ConfigurableApplicationContext start(LocalRedis redis, Class<?> beans, String... properties) {
        return new SpringApplicationBuilder(beans, Everything.class)
                .properties(settings(redis))
                .properties(properties)
                .properties("spring.main.banner-mode=off")
                .registerShutdownHook(false)
                .run();
    }

    public static String[] settings(LocalRedis redis) {
        return StringUtils.concatenateStringArrays(addressOf(redis.port()), new String[] {
            "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration",
            "spring.data.redis.repositories.enabled=false"
        });
    }

    /** Takes the lock from its holder in this application, and waits until the holder can tell. */
    public static void lose(ApplicationContext context, String name, Lease lease) {
        assertThat(context.getBean(Locks.class).lock(name).forceUnlock()).isTrue();
        until(() -> !lease.isValid());
    }

    public static String[] addressOf(int port) {
        return new String[] {"spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + port};
    }

    public static LocalCluster threeShards() {
        return LocalCluster.builder(3)
                .replicas(0)
                .failureTimeout(Duration.ofSeconds(20))
                .start();
    }

    public static boolean isLocked(LocalRedis redis, String name) {
        return redis.call("EXISTS", "lock:" + name).equals("1");
    }

    public static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(PATIENCE)
                .until(condition);
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration(
            excludeName = "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration")
    public static class Everything {}
}
