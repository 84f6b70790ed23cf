package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;

/** A new sale with a buyer limit. Every order has a new id and a new buyer. */
final class LatchkeySale {
    final Sale sale;

    private final AtomicLong numbers = new AtomicLong();
    private final long eventsBeforeOrders;

    LatchkeySale(Latchkey latchkey, long units) {
        sale = Load.newSale(latchkey, UUID.randomUUID().toString(), units);
        eventsBeforeOrders = sale.info().events();
    }

    boolean buy() {
        return accepted(sale.buy(nextOrder()));
    }

    CompletionStage<Boolean> buyAsync() {
        return sale.buyAsync(nextOrder()).thenApply(LatchkeySale::accepted);
    }

    CompletionStage<Boolean> reserveAsync(Duration hold) {
        return sale.reserveAsync(nextOrder(), hold).thenApply(LatchkeySale::accepted);
    }

    private Order nextOrder() {
        return Load.order(numbers.getAndIncrement());
    }

    private static boolean accepted(Outcome outcome) {
        if (!outcome.accepted() && outcome.status() != Outcome.Status.SOLD_OUT) {
            throw new BenchmarkFailure("a new order was refused as " + outcome.status());
        }
        return outcome.accepted();
    }

    void purge() {
        sale.end();
        sale.purge();
    }

    /** Returns the units sold, and fails the benchmark unless each has a record and an event. */
    long sold() {
        long sold = sale.stock(Load.SKU).sold();
        expectRecords(sold, sold);
        return sold;
    }

    /** Fails the benchmark unless the sale has this many orders, and this many events about them. */
    void expectRecords(long orders, long events) {
        SaleInfo info = sale.info();
        BenchmarkFailure.expect("order records", orders, info.orders());
        BenchmarkFailure.expect("order events", events, info.events() - eventsBeforeOrders);
    }
}
