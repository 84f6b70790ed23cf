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
final class LatchkeyTill implements Till.Async {
    private final AtomicLong numbers = new AtomicLong();
    private final Latchkey latchkey;
    private final long units;
    private volatile Sale sale;
    private long eventsBeforeOrders;

    LatchkeyTill(String url, long units) {
        this(Latchkey.connect(url), units);
    }

    LatchkeyTill(Latchkey latchkey, long units) {
        this.latchkey = latchkey;
        this.units = units;
        this.sale = newSale();
    }

    Sale sale() {
        return sale;
    }

    /** Goes on with an empty sale. The old one stays, since freeing it would take time from the next round. */
    void startAfresh() {
        sale = newSale();
    }

    private Sale newSale() {
        Sale created = Load.newSale(latchkey, UUID.randomUUID().toString(), units);
        eventsBeforeOrders = created.info().events();
        return created;
    }

    @Override
    public boolean buy() {
        return accepted(sale.buy(nextOrder()));
    }

    @Override
    public CompletionStage<Boolean> buyAsync() {
        return sale.buyAsync(nextOrder()).thenApply(LatchkeyTill::accepted);
    }

    CompletionStage<Boolean> reserveAsync(Duration hold) {
        return sale.reserveAsync(nextOrder(), hold).thenApply(LatchkeyTill::accepted);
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

    @Override
    public long sold() {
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

    @Override
    public void close() {
        latchkey.close();
    }
}
