package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Sends more orders at once than one batch holds, and more than their SKU has units. */
record Rush(Caller caller, Sale sale) {
    private static final int ORDERS = 300;

    /** Takes a request that names the SKU, and answers it when every order has ended. */
    void run(Request request) {
        List<OrderLine> lines = List.of(new OrderLine(request.body(), 1));
        String prefix = caller.name() + "/rush-" + request.number() + "/";
        List<Order> orders = IntStream.range(0, ORDERS)
                .mapToObj(i -> Order.of(prefix + i, caller.name(), lines))
                .toList();
        // All are announced first, since printing between the calls would thin out the batches.
        List<Call> calls = orders.stream()
                .map(order -> Call.about(order, caller, Kind.BUY))
                .toList();
        List<CompletableFuture<Outcome>> outcomes =
                orders.stream().map(sale::buyAsync).toList();
        for (int i = 0; i < ORDERS; i++) {
            calls.get(i).runOrder(outcomes.get(i)::get);
        }
        request.answer("");
    }
}
