package dev.latchkey.spring.observe;

import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerWatch;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.ToLongFunction;

/** The ledger's meters, summed over all sales. */
public final class LedgerGauges {
    private LedgerGauges() {}

    public static void register(MeterRegistry registry, LedgerWatch watch) {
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
    }

    private static Gauge.Builder<?> sum(String name, LedgerWatch watch, ToLongFunction<LedgerStatus> figure) {
        return Gauge.builder(
                name, () -> watch.statuses().values().stream().mapToLong(figure).sum());
    }
}
