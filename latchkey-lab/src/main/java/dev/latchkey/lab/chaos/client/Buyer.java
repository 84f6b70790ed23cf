package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Takes an order through one of its possible lives, and looks at a stock level. For one thread. */
final class Buyer implements Routine {
    private static final Duration HOLD = Duration.ofMillis(500);
    private static final int MAX_PAUSE_MILLIS = 200;
    private static final int MAX_QUANTITY = 3;
    private static final int MAX_TRIES = 3;

    private enum Life {
        BOUGHT,
        BOUGHT_TWICE,
        REFUNDED,
        CONFIRMED,
        CANCELLED,
        ABANDONED
    }

    private final Caller caller;
    private final Sale sale;
    private long orders;

    Buyer(Caller caller, Sale sale) {
        this.caller = caller;
        this.sale = sale;
    }

    @Override
    public void once(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(MAX_PAUSE_MILLIS));
        String id = caller.name() + "/" + ++orders;
        Order order = Order.of(
                id,
                caller.name(),
                Stream.generate(() -> new OrderLine(anySku(random), 1 + random.nextInt(MAX_QUANTITY)))
                        .limit(random.nextBoolean() ? 1 : 2)
                        .toList());
        Step buy = new Step(Kind.BUY, () -> sale.buy(order));
        Step reserve = new Step(Kind.RESERVE, () -> sale.reserve(order, HOLD));
        List<Step> steps = switch (Life.values()[random.nextInt(Life.values().length)]) {
            case BOUGHT -> List.of(buy);
            case BOUGHT_TWICE -> List.of(buy, buy);
            case REFUNDED -> List.of(buy, new Step(Kind.REFUND, () -> sale.refund(id)));
            case CONFIRMED -> List.of(reserve, new Step(Kind.CONFIRM, () -> sale.confirm(id)));
            case CANCELLED -> List.of(reserve, new Step(Kind.CANCEL, () -> sale.cancel(id)));
            case ABANDONED -> List.of(reserve);
        };
        for (Step step : steps) {
            if (insist(order, step) != Result.OK) {
                break;
            }
        }
        look(anySku(random));
    }

    private record Step(Kind kind, Supplier<Outcome> action) {}

    /** Repeats a call whose outcome is unknown, as a shop should, but gives up in the end, as a shop might. */
    private Result insist(Order order, Step step) {
        Result result = Result.UNKNOWN;
        for (int tries = 0; tries < MAX_TRIES && result == Result.UNKNOWN; tries++) {
            result = Call.about(order, caller, step.kind()).runOrder(step.action()::get);
        }
        return result;
    }

    private void look(String sku) {
        Call call = new Call(caller, Kind.LEVEL, sku);
        call.run(() -> {
            call.level = sale.stock(sku);
            return true;
        });
    }

    private static String anySku(Random random) {
        return Assignment.SKUS.get(random.nextInt(Assignment.SKUS.size()));
    }
}
