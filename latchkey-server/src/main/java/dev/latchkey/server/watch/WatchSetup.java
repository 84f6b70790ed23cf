package dev.latchkey.server.watch;

import dev.latchkey.Latchkey;
import dev.latchkey.server.recovery.Losses;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.SqlLedger;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The ledger's health indicator and meters. Their size does not grow with the number of sales. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnBooleanProperty("latchkey.ledger.enabled")
public final class WatchSetup {
    private static final int SALES_NAMED = 20;

    WatchSetup() {}

    @Bean
    LedgerWatch ledgerWatch(Latchkey latchkey, SqlLedger ledger) {
        LedgerWatch watch = new LedgerWatch(latchkey, ledger);
        watch.start();
        return watch;
    }

    /** Only a loss is DOWN. A ledger that is merely behind or away leaves orders safe in Redis. */
    @Bean
    HealthIndicator ledgerHealthIndicator(LedgerWatch watch) {
        return () -> {
            Map<String, String> lost = reasons(watch, Losses::isLoss);
            Map<String, String> stopped = reasons(watch, state -> !Losses.isLoss(state));
            Health.Builder health = lost.isEmpty() ? Health.up() : Health.down().withDetail("lost", lost);
            if (!stopped.isEmpty()) {
                health.withDetail("stopped", stopped);
            }
            watch.failure().ifPresent(failure -> health.withDetail("error", failure));
            return health.build();
        };
    }

    private static Map<String, String> reasons(LedgerWatch watch, Predicate<LedgerStatus.State> wanted) {
        Map<String, String> reasons = new LinkedHashMap<>();
        watch.statuses().forEach((sale, status) -> {
            if (reasons.size() < SALES_NAMED && wanted.test(status.state())) {
                status.stoppedReason().ifPresent(reason -> reasons.put(sale, reason));
            }
        });
        return reasons;
    }

    @Bean
    MeterBinder ledgerMeters(LedgerWatch watch) {
        return registry -> {
            for (LedgerStatus.State state : LedgerStatus.State.values()) {
                sum("latchkey.ledger.sales", watch, status -> status.state() == state ? 1 : 0)
                        .description("Sales by the ledger's state")
                        .tag("state", state.name())
                        .register(registry);
            }
            sum("latchkey.ledger.lag", watch, LedgerStatus::lag)
                    .description("Events that are not yet in SQL")
                    .baseUnit("events")
                    .register(registry);
            sum("latchkey.ledger.refused", watch, LedgerStatus::refused)
                    .description("Events that the database has refused")
                    .baseUnit("events")
                    .register(registry);
            Gauge.builder("latchkey.ledger.survey.age", () -> watch.age().toSeconds())
                    .description("How old the ledger's other meters are")
                    .baseUnit("seconds")
                    .register(registry);
        };
    }

    private static Gauge.Builder<?> sum(String name, LedgerWatch watch, ToLongFunction<LedgerStatus> figure) {
        return Gauge.builder(
                name, () -> watch.statuses().values().stream().mapToLong(figure).sum());
    }
}
