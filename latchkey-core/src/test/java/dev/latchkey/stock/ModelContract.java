package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.CANCELLED;
import static dev.latchkey.stock.OrderState.EXPIRED;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.REFUNDED;
import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.TOTAL_LIMIT;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.stock.Outcome.Status;
import dev.latchkey.testing.Topology;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Random calls go to Redis and to {@link SaleModel}, which must give the same outcomes and levels. Ids come from a small
 * window that moves on, so most calls meet an order that exists.
 */
abstract class ModelContract extends StockFixture {
    private static final int STEPS = 500;
    private static final List<String> SKUS = List.of(BOOT, HAT, "SOCK");

    private final SaleModel model = new SaleModel();
    private final Map<String, Order> lastTried = new HashMap<>();
    private final Set<Status> statusesSeen = new HashSet<>();
    private Random random;
    private int step;

    private record Check(CompletableFuture<Outcome> actual, Outcome expected) {}

    ModelContract(Topology topology) {
        super(topology);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void redisAgreesWithAPlainModel(long seed) {
        random = new Random(seed);
        model.totals.putAll(Map.of(BOOT, 10L, HAT, 5L));
        for (step = 0; step < STEPS; step++) {
            takeStep();
            if (random.nextBoolean()) { // Not always, since a read would be the first to meet each expiry.
                assertThat(all(sale::levels, 10))
                        .as("levels after step %d", step)
                        .isEqualTo(model.levels());
            }
        }
        assertThat(states()).isEqualTo(model.states).containsValues(SOLD, CANCELLED, EXPIRED, REFUNDED);
        assertThat(statusesSeen).containsAll(EnumSet.complementOf(EnumSet.of(TOTAL_LIMIT)));
        assertBooksAgree();
    }

    private void takeStep() {
        switch (random.nextInt(16)) {
            case 0, 1 -> adjust();
            case 2, 3 -> {
                String id = anId();
                runOut(List.of(id));
                model.expire(id);
            }
            case 4 -> holdForAnInstant();
            case 5 -> operate();
            case 6, 7, 8, 9, 10 -> verify(orderCall());
            default ->
                inOneBatch(() -> Stream.generate(this::orderCall)
                                .limit(random.nextInt(2, 20))
                                .toList())
                        .forEach(this::verify);
        }
    }

    private Check orderCall() {
        String id = anId();
        return switch (random.nextInt(12)) {
            case 0, 1 -> new Check(sale.buyAsync(anOrder(id)), model.place(lastTried.get(id), SOLD));
            case 2, 3 -> new Check(sale.confirmAsync(id), model.move(id, HELD, SOLD));
            case 4 -> new Check(sale.cancelAsync(id), model.move(id, HELD, CANCELLED));
            case 5, 6 -> new Check(sale.refundAsync(id), model.move(id, SOLD, REFUNDED));
            default -> new Check(sale.reserveAsync(anOrder(id), HOLD), model.place(lastTried.get(id), HELD));
        };
    }

    private void holdForAnInstant() {
        Order order = anOrder(anId());
        Outcome expected = model.place(order, HELD);
        verify(new Check(sale.reserveAsync(order, ofMillis(1)), expected));
        if (expected.equals(accepted(HELD))) {
            letPass(ofMillis(1));
            model.expire(order.id());
        }
    }

    private void adjust() {
        String id = anId();
        String sku = aSku();
        long delta = random.nextInt(3) == 0 ? -4 : 3;
        verify(new Check(CompletableFuture.completedFuture(sale.adjust(id, sku, delta)), model.adjust(id, sku, delta)));
    }

    private void operate() {
        model.open = !model.open || random.nextInt(3) > 0;
        if (model.open) {
            sale.resume();
        } else {
            sale.pause();
        }
        model.buyerLimit = random.nextInt(2, 12);
        sale.updateRules(SaleRules.none().withBuyerLimit(model.buyerLimit));
        if (step > STEPS / 2) {
            String sku = aSku();
            sale.load(Map.of(sku, 5L));
            model.totals.putIfAbsent(sku, 5L);
        }
    }

    private void verify(Check check) {
        assertThat(check.actual().join()).as("an outcome in step %d", step).isEqualTo(check.expected());
        statusesSeen.add(check.expected().status());
    }

    private String anId() {
        return "o" + (step / 2 + random.nextInt(6));
    }

    private String aSku() {
        return SKUS.get(random.nextInt(SKUS.size()));
    }

    /** Mostly the contents that this id had last time. */
    private Order anOrder(String id) {
        if (!lastTried.containsKey(id) || random.nextInt(4) == 0) {
            List<OrderLine> lines = IntStream.range(0, random.nextInt(1, 4))
                    .mapToObj(i -> new OrderLine(aSku(), random.nextInt(1, 3)))
                    .toList();
            lastTried.put(id, Order.of(id, "buyer" + random.nextInt(5), lines));
        }
        return lastTried.get(id);
    }
}
