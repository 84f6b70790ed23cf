package dev.latchkey.spring.observe;

import dev.latchkey.Latchkey;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * The meters that read the clients' state, summed over all clients. They are apart from {@code LatchkeyMetrics}, which
 * must exist before a client does.
 */
public final class ClientGauges {
    private final List<Latchkey> clients;

    public ClientGauges(MeterRegistry registry, List<Latchkey> clients) {
        this.clients = clients;
        Gauge.builder(
                        "latchkey.primaries.unreplicated",
                        () -> sum(client -> client.protection().unreplicated().size()))
                .description("Primaries that have had replicas, and whose writes count without any")
                .register(registry);
        CachedGauge<Integer> suspended =
                new CachedGauge<>(() -> sum(client -> client.suspendedSales().size()));
        Gauge.builder(
                        "latchkey.sales.suspended",
                        () -> suspended.read().map(Integer::doubleValue).orElse(Double.NaN))
                .description("Sales that take no orders until they are recovered or resumed")
                .register(registry);
    }

    private int sum(ToIntFunction<Latchkey> count) {
        return clients.stream().mapToInt(count).sum();
    }
}
