package dev.latchkey.stock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.testing.Background;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * A shop's server in a JVM of its own. It places orders until it gets a line of input, repeats each call whose outcome is
 * unknown, and prints what it has told each customer.
 */
public final class RemoteBuyer {
    /** Comes before an order's id and the state in which the buyer left it. */
    static final String SETTLED = "settled ";

    /** Comes before the id of a hold that the buyer leaves open. */
    static final String HOLDING = "holding ";

    static final String REFUSED = "REFUSED";
    static final String DONE = "done";
    static final int THREADS = 4;

    private static final Duration HOLD = ofSeconds(2);

    private final Sale sale;

    private RemoteBuyer(Sale sale) {
        this.sale = sale;
    }

    /** Takes the URL, the sale's name and this server's name. The input {@code hold} leaves a hold; any other ends it. */
    public static void main(String[] arguments) throws Exception {
        try (Latchkey client =
                Latchkey.builder(arguments[0]).timeout(ofSeconds(10)).connect()) {
            RemoteBuyer buyer = new RemoteBuyer(client.sale(arguments[1]));
            String server = arguments[2];
            Background<Void> input = Background.run(() -> {
                BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
                while ("hold".equals(lines.readLine())) {
                    Order order = StockFixture.boots(server + "-abandoned", 1);
                    untilAnswered(() -> buyer.sale.reserve(order, HOLD));
                    System.out.println(HOLDING + order.id());
                }
            });
            AtomicInteger made = new AtomicInteger();
            Background.runOnThreads(THREADS, () -> {
                while (!input.isDone()) {
                    int n = made.getAndIncrement();
                    String id = server + "-" + n;
                    System.out.println(SETTLED + id + " "
                            + buyer.settle(id, n).map(OrderState::name).orElse(REFUSED));
                    Thread.sleep(10); // Keeps the sale small, however long a busy machine takes over the test.
                }
            });
        }
        System.out.println(DONE);
    }

    private Optional<OrderState> settle(String id, int n) {
        Order order = n % 2 == 0 ? StockFixture.boots(id, 1 + n % 3) : StockFixture.cart(id, 1, 1);
        Outcome placed = place(() -> n % 5 == 0 ? sale.buy(order) : sale.reserve(order, HOLD), id);
        Outcome last =
                !placed.accepted() ? placed : untilAnswered(() -> n % 5 == 1 ? sale.cancel(id) : sale.confirm(id));
        return (last.accepted() && n % 5 == 2 ? untilAnswered(() -> sale.refund(id)) : last).state();
    }

    /** After an unknown outcome, only a cancel makes a refusal final. */
    private Outcome place(Supplier<Outcome> call, String id) {
        try {
            return call.get();
        } catch (OutcomeUnknownException e) {
            if (untilAnswered(call).state().isEmpty()) {
                untilAnswered(() -> sale.cancel(id));
            }
            return untilAnswered(call);
        }
    }

    private static Outcome untilAnswered(Supplier<Outcome> call) {
        while (true) {
            try {
                return call.get();
            } catch (OutcomeUnknownException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
