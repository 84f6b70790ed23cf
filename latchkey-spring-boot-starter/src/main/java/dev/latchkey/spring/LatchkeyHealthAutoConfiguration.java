package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.lock.Locks;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Provides the health indicator {@code latchkey}, for the health classes of whichever Spring Boot is present. */
@AutoConfiguration(after = LatchkeyAutoConfiguration.class)
@ConditionalOnBean(Locks.class)
@ConditionalOnMissingBean(name = "latchkeyHealthIndicator")
@ConditionalOnExpression("${management.health.latchkey.enabled:${management.health.defaults.enabled:true}}")
public final class LatchkeyHealthAutoConfiguration {
    LatchkeyHealthAutoConfiguration() {}

    /** Returns why some client cannot work now, if one cannot. */
    private static Optional<String> trouble(List<Locks> clients) {
        try {
            for (Locks client : clients) {
                if (client instanceof Latchkey latchkey) {
                    latchkey.ping();
                } else {
                    var unused = client.lock("latchkey-health").isLocked();
                }
            }
            return Optional.empty();
        } catch (LatchkeyException | IllegalStateException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    static final class OnBoot3 {
        @Bean
        org.springframework.boot.actuate.health.HealthIndicator latchkeyHealthIndicator(List<Locks> clients) {
            return () -> trouble(clients)
                    .map(reason -> org.springframework.boot.actuate.health.Health.down()
                            .withDetail("error", reason))
                    .orElseGet(org.springframework.boot.actuate.health.Health::up)
                    .build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static final class OnBoot4 {
        @Bean
        HealthIndicator latchkeyHealthIndicator(List<Locks> clients) {
            return () -> trouble(clients)
                    .map(reason -> Health.down().withDetail("error", reason))
                    .orElseGet(Health::up)
                    .build();
        }
    }
}
