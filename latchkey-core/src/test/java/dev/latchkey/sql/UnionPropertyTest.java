package dev.latchkey.sql;

import static dev.latchkey.stock.OrderState.CANCELLED;
import static dev.latchkey.stock.OrderState.EXPIRED;
import static dev.latchkey.stock.OrderState.HELD;
import static dev.latchkey.stock.OrderState.REFUNDED;
import static dev.latchkey.stock.OrderState.SOLD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StoredSale;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Random histories on both sides of a loss, against a model of their union. {@code -Dunion.seeds=N} tries more. */
class UnionPropertyTest extends LossFixture {
    private static final int SEEDS = Integer.getInteger("union.seeds", 20);
    private static final List<String> SKUS = List.of("boot", "hat", "sock");
    private static final Map<OrderState, Integer> RANKS =
            Map.of(HELD, 0, CANCELLED, 1, EXPIRED, 1, SOLD, 2, REFUNDED, 3);

    UnionPropertyTest() {
        super(Dialect.H2);
    }

    @Test
    void aRecoveredSaleIsTheUnionOfBothSidesLessWhatCannotFit() {
        for (int seed = 0; seed < SEEDS; seed++) {
            try {
                new Trial(new Random(seed)).run();
            } catch (AssertionError | RuntimeException | SQLException e) {
                throw new AssertionError("With seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private final class Trial {
        private final Random random;
        private final Map<String, OrderRecord> orders = new TreeMap<>();
        private final Map<String, Long> loaded = new HashMap<>(Map.of("boot", 10L, "hat", 10L));
        private final Map<Integer, Long> adjustments = new HashMap<>();
        private final List<DisplacedOrder> reused = new ArrayList<>();

        Trial(Random random) {
            this.random = random;
        }

        void run() throws SQLException {
            Sale original = nextSale();
            trade(original, random.nextInt(10));
            Sale view = diverge(original, this::tradeAndMerge, NOTHING);
            if (random.nextInt(5) == 0) {
                stored(view).loseAll();
                view = connect(redis.url()).createSale(view.name(), SaleRules.none());
                view.load(Map.of("boot", 10L, "hat", 10L));
            }
            tradeAndMerge(view);
            String part = StoredSale.PARTS.get(random.nextInt(StoredSale.PARTS.size()));
            if (random.nextInt(3) == 0 && !stored(view).key(part).isEmpty()) {
                stored(view).lose(List.of(part));
            }

            Recovery recovery = recover(view);

            assertThat(recovery.displaced())
                    .filteredOn(each -> each.cause() == DisplacedOrder.Cause.ID_REUSED)
                    .containsExactlyInAnyOrderElementsOf(reused);
            displace(recovery.displaced().stream()
                    .filter(each -> each.cause() == DisplacedOrder.Cause.OVERSOLD)
                    .toList());
            Contents contents = Contents.of(view);
            assertThat(contents.orders()).isEqualTo(orders);
            assertThat(contents.levels())
                    .containsExactlyInAnyOrderElementsOf(
                            loaded.keySet().stream().map(this::level).toList())
                    .allMatch(level -> level.available() >= 0);
        }

        private void tradeAndMerge(Sale side) {
            side.cancel("makes the sides differ");
            trade(side, 5 + random.nextInt(20));
            Contents.of(side).orders().forEach((id, order) -> orders.merge(id, order, this::stronger));
        }

        /** Few ids, so that the sides often meet on one. */
        private void trade(Sale side, int steps) {
            for (int i = 0; i < steps; i++) {
                int n = random.nextInt(12);
                String id = "order " + n;
                switch (random.nextInt(12)) {
                    case 0, 1, 2 -> side.buy(order(id, n));
                    case 3, 4, 5 -> side.reserve(order(id, n), HOUR);
                    case 6 -> side.confirm(id);
                    case 7 -> side.cancel(id);
                    case 8 -> side.refund(id);
                    case 9 -> stored(side).runOut(id);
                    case 10 -> {
                        long total = random.nextInt(8);
                        side.load(Map.of("sock", total));
                        loaded.putIfAbsent("sock", total);
                    }
                    default -> {
                        long delta = n % 2 == 0 ? 1 + n / 4 : -1 - n / 2;
                        if (side.adjust("adjustment " + n, SKUS.get(n % 3), delta)
                                .accepted()) {
                            adjustments.put(n, delta);
                        }
                    }
                }
            }
        }

        private Order order(String id, int n) {
            OrderLine line = new OrderLine(SKUS.get(n % 3), random.nextInt(5) == 0 ? 1 : 2 + n % 4);
            return Order.of(id, "ann", n < 9 ? List.of(line) : List.of(line, new OrderLine("boot", 1)));
        }

        private OrderRecord stronger(OrderRecord inLedger, OrderRecord inRedis) {
            int lead = RANKS.get(inRedis.state()) - RANKS.get(inLedger.state());
            OrderRecord winner = lead > 0 ? inRedis : inLedger;
            OrderRecord loser = lead > 0 ? inLedger : inRedis;
            if (winner.order().isPresent()
                    && !winner.order().equals(loser.order())
                    && List.of(HELD, SOLD).contains(loser.state())) {
                reused.add(
                        new DisplacedOrder(loser.order().orElseThrow(), loser.state(), DisplacedOrder.Cause.ID_REUSED));
            }
            return new OrderRecord(winner.id(), winner.state(), winner.order().or(loser::order), Optional.empty());
        }

        /** A hold may give way only for a SKU that is short, and a sale only for one that is short without its holds. */
        private void displace(List<DisplacedOrder> oversold) {
            Map<String, StockLevel> before =
                    loaded.keySet().stream().collect(Collectors.toMap(sku -> sku, this::level));
            for (DisplacedOrder each : oversold) {
                Order order = each.order();
                assertThat(orders.get(order.id()))
                        .isEqualTo(new OrderRecord(order.id(), each.state(), Optional.of(order), Optional.empty()));
                assertThat(order.lines()).as("the lines of %s", each).anyMatch(line -> {
                    StockLevel level = before.get(line.sku());
                    return level.available() + (each.state() == SOLD ? level.held() : 0) < 0;
                });
                OrderState end = each.state() == HELD ? CANCELLED : REFUNDED;
                orders.put(order.id(), new OrderRecord(order.id(), end, Optional.of(order), Optional.empty()));
            }
            if (!oversold.isEmpty()) {
                assertThat(oversold.stream().flatMap(each -> each.order().lines().stream()))
                        .as("the last to give way would not fit again")
                        .anyMatch(line -> line.quantity() > level(line.sku()).available());
            }
        }

        private StockLevel level(String sku) {
            long adjusted = adjustments.entrySet().stream()
                    .filter(each -> SKUS.get(each.getKey() % 3).equals(sku))
                    .mapToLong(Map.Entry::getValue)
                    .sum();
            long total = Math.max(0, loaded.get(sku) + adjusted);
            long held = units(orders.values(), HELD, sku);
            long sold = units(orders.values(), SOLD, sku);
            return new StockLevel(sku, total, total - held - sold, held, sold);
        }
    }

    private static long units(Collection<OrderRecord> orders, OrderState state, String sku) {
        return orders.stream()
                .filter(order -> order.state() == state)
                .flatMap(order -> order.order().orElseThrow().lines().stream())
                .filter(line -> line.sku().equals(sku))
                .mapToLong(OrderLine::quantity)
                .sum();
    }
}
