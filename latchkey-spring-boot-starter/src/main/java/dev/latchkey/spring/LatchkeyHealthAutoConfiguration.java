package dev.latchkey.spring;

import dev.latchkey.lock.Locks;
import dev.latchkey.spring.observe.HealthReport;
import dev.latchkey.sql.LedgerWatch;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Qualifier;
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

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    static final class OnBoot3 {
        @Bean
        org.springframework.boot.actuate.health.HealthIndicator latchkeyHealthIndicator(
                List<Locks> clients, @Qualifier(LatchkeySqlAutoConfiguration.WATCH) Optional<LedgerWatch> ledger) {
            return () -> {
                HealthReport report = HealthReport.of(clients, ledger);
                return org.springframework.boot.actuate.health.Health.status(report.up() ? "UP" : "DOWN")
                        .withDetails(report.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static final class OnBoot4 {
        @Bean
        HealthIndicator latchkeyHealthIndicator(
                List<Locks> clients, @Qualifier(LatchkeySqlAutoConfiguration.WATCH) Optional<LedgerWatch> ledger) {
            return () -> {
                HealthReport report = HealthReport.of(clients, ledger);
                return Health.status(report.up() ? "UP" : "DOWN")
                        .withDetails(report.details())
                        .build();
            };
        }
    }
}
