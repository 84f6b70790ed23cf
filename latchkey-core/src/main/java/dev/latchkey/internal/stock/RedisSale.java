package dev.latchkey.internal.stock;

import dev.latchkey.internal.stock.admin.LimitGroups;
import dev.latchkey.internal.stock.admin.Loader;
import dev.latchkey.internal.stock.admin.Reconciler;
import dev.latchkey.internal.stock.admin.SaleControls;
import dev.latchkey.internal.stock.admin.SaleDirectory;
import dev.latchkey.internal.stock.admin.SaleNames;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.events.ConsumerGroups;
import dev.latchkey.internal.stock.events.Consumers;
import dev.latchkey.internal.stock.events.EventWaits;
import dev.latchkey.internal.stock.events.SaleMonitor;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.orders.OrderCommand;
import dev.latchkey.internal.stock.orders.OrderDispatcher;
import dev.latchkey.internal.stock.reads.AtomicReads;
import dev.latchkey.internal.stock.reads.EventPages;
import dev.latchkey.internal.stock.reads.Listings;
import dev.latchkey.internal.stock.reads.OrderSearch;
import dev.latchkey.internal.stock.recount.Count;
import dev.latchkey.internal.stock.recount.Recount;
import dev.latchkey.internal.stock.recovery.LedgerReports;
import dev.latchkey.internal.stock.recovery.RecoveryReader;
import dev.latchkey.internal.stock.recovery.RecoveryWriter;
import dev.latchkey.stock.FailingEvent;
import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderHistory;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderTally;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.RecountResult;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleOverview;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A handle on a sale. It has no state of its own, and passes each call to the class that knows its script. */
public final class RedisSale implements Sale {
    private final SaleCalls calls;
    private final OrderDispatcher orders;
    private final Consumers consumers;
    private final EventWaits eventWaits;
    private final SaleMonitor monitor;
    private final SaleNames names;
    private final SaleDirectory directory;
    private final AtomicReads reads;
    private final SaleControls controls;

    RedisSale(
            SaleCalls calls,
            OrderDispatcher orders,
            Consumers consumers,
            EventWaits eventWaits,
            SaleMonitor monitor,
            SaleNames names,
            SaleDirectory directory) {
        this.calls = calls;
        this.orders = orders;
        this.consumers = consumers;
        this.eventWaits = eventWaits;
        this.monitor = monitor;
        this.names = names;
        this.directory = directory;
        this.reads = new AtomicReads(calls);
        this.controls = new SaleControls(calls);
    }

    /** Returns the handle behind a sale, through any decorators. */
    public static RedisSale of(Sale sale) {
        RedisSale handle = Objects.requireNonNull(sale, "The sale is null.").unwrap(RedisSale.class);
        if (handle == null) { // As a mock or a stub returns.
            throw new IllegalArgumentException(
                    "Pass a sale that came from Latchkey.sale(name), or a decorator that forwards unwrap to one.");
        }
        return handle;
    }

    @Override
    public String name() {
        return calls.name();
    }

    @Override
    public Outcome buy(Order order) {
        return orders.await(calls.keys(), OrderCommand.buy(order));
    }

    @Override
    public CompletableFuture<Outcome> buyAsync(Order order) {
        return orders.submit(calls.keys(), OrderCommand.buy(order));
    }

    @Override
    public Outcome reserve(Order order, Duration hold) {
        return orders.await(calls.keys(), OrderCommand.reserve(order, hold));
    }

    @Override
    public CompletableFuture<Outcome> reserveAsync(Order order, Duration hold) {
        return orders.submit(calls.keys(), OrderCommand.reserve(order, hold));
    }

    @Override
    public Outcome amend(String orderId, long revision, List<OrderLine> lines) {
        return orders.await(calls.keys(), OrderCommand.amend(orderId, revision, lines));
    }

    @Override
    public CompletableFuture<Outcome> amendAsync(String orderId, long revision, List<OrderLine> lines) {
        return orders.submit(calls.keys(), OrderCommand.amend(orderId, revision, lines));
    }

    @Override
    public Outcome extend(String orderId, Duration hold) {
        return orders.await(calls.keys(), OrderCommand.extend(orderId, hold));
    }

    @Override
    public CompletableFuture<Outcome> extendAsync(String orderId, Duration hold) {
        return orders.submit(calls.keys(), OrderCommand.extend(orderId, hold));
    }

    @Override
    public Outcome confirm(String orderId) {
        return orders.await(calls.keys(), OrderCommand.confirm(orderId));
    }

    @Override
    public CompletableFuture<Outcome> confirmAsync(String orderId) {
        return orders.submit(calls.keys(), OrderCommand.confirm(orderId));
    }

    @Override
    public Outcome confirmIfAvailable(String orderId) {
        return orders.await(calls.keys(), OrderCommand.confirmIfAvailable(orderId));
    }

    @Override
    public CompletableFuture<Outcome> confirmIfAvailableAsync(String orderId) {
        return orders.submit(calls.keys(), OrderCommand.confirmIfAvailable(orderId));
    }

    @Override
    public Outcome cancel(String orderId) {
        return orders.await(calls.keys(), OrderCommand.cancel(orderId));
    }

    @Override
    public CompletableFuture<Outcome> cancelAsync(String orderId) {
        return orders.submit(calls.keys(), OrderCommand.cancel(orderId));
    }

    @Override
    public Outcome refund(String orderId) {
        return orders.await(calls.keys(), OrderCommand.refund(orderId));
    }

    @Override
    public Outcome refund(Refund refund) {
        return orders.await(calls.keys(), OrderCommand.refund(refund));
    }

    @Override
    public CompletableFuture<Outcome> refundAsync(String orderId) {
        return orders.submit(calls.keys(), OrderCommand.refund(orderId));
    }

    @Override
    public CompletableFuture<Outcome> refundAsync(Refund refund) {
        return orders.submit(calls.keys(), OrderCommand.refund(refund));
    }

    @Override
    public LoadResult load(Map<String, Long> totals) {
        return Loader.load(calls, totals);
    }

    @Override
    public Outcome adjust(String adjustmentId, String sku, long delta) {
        return orders.await(calls.keys(), OrderCommand.adjust(adjustmentId, sku, delta));
    }

    @Override
    public RecountResult recount(String id, Map<String, Long> units, Instant asOf) {
        return Recount.run(calls, Count.of(id, units, asOf), /* applies= */ true);
    }

    @Override
    public RecountResult previewRecount(String id, Map<String, Long> units, Instant asOf) {
        return Recount.run(calls, Count.of(id, units, asOf), /* applies= */ false);
    }

    @Override
    public void limitGroup(String name, long unitsPerBuyer, Collection<String> skus) {
        Objects.requireNonNull(skus, "A limit group's SKUs are null.");
        new LimitGroups(calls).set(new LimitGroup(name, unitsPerBuyer, new ArrayList<>(skus)));
    }

    @Override
    public List<LimitGroup> limitGroups() {
        return new LimitGroups(calls).list();
    }

    @Override
    public Optional<OrderRecord> order(String orderId) {
        return reads.order(orderId);
    }

    @Override
    public Optional<OrderHistory> history(String orderId) {
        return OrderSearch.run(calls, orderId, Optional.empty());
    }

    @Override
    public Optional<OrderHistory> history(String orderId, Instant placedAt, Instant changedAt) {
        return OrderSearch.run(calls, orderId, Optional.of(new OrderSearch.Hint(placedAt, changedAt)));
    }

    @Override
    public StockLevel stock(String sku) {
        return reads.stock(sku);
    }

    @Override
    public Map<String, StockLevel> stock(Collection<String> skus) {
        return reads.stock(skus);
    }

    @Override
    public long soldOutCount() {
        return reads.soldOut(Page.FIRST, 0).count();
    }

    @Override
    public OrderTally tally() {
        return reads.tally();
    }

    @Override
    public Page<StockLevel> soldOut(String cursor, int limit) {
        return new Listings(reads).soldOut(cursor, limit);
    }

    @Override
    public SaleInfo info() {
        return reads.info();
    }

    @Override
    public Page<StockLevel> levels(String cursor, int limit) {
        return new Listings(reads).levels(cursor, limit);
    }

    @Override
    public SaleOverview overview() {
        AtomicReads.Snapshot snapshot = reads.snapshot();
        return new SaleOverview(snapshot.info(), snapshot.backlog());
    }

    @Override
    public Page<StockLevel> scanLevels(String cursor) {
        return new Listings(reads).scanLevels(cursor);
    }

    @Override
    public Page<OrderRecord> orders(String cursor, int limit) {
        return new Listings(reads).orders(cursor, limit);
    }

    @Override
    public List<OrderRecord> recentOrders(int limit) {
        return new Listings(reads).recentOrders(limit);
    }

    @Override
    public Page<SaleEvent> events(String cursor, int limit) {
        return new EventPages(calls).from(cursor, limit);
    }

    @Override
    public Page<SaleEvent> eventsAfter(String eventId, int limit) {
        return new EventPages(calls).after(eventId, limit);
    }

    @Override
    public CompletableFuture<Page<SaleEvent>> eventsAfterAsync(String eventId, int limit, Duration wait) {
        return eventWaits.start(calls, eventId, limit, wait);
    }

    @Override
    public Subscription consume(String group, Consumer<? super SaleEvent> handler) {
        return consumers.start(calls, group, handler);
    }

    @Override
    public Map<String, Long> failingGroups() {
        return new ConsumerGroups(calls).countFailing();
    }

    @Override
    public List<FailingEvent> failingEvents(String group, int limit) {
        return new ConsumerGroups(calls).oldestFailing(group, limit);
    }

    @Override
    public void markHandled(String group, String eventId) {
        new ConsumerGroups(calls).markHandled(group, eventId);
    }

    @Override
    public boolean advanceGroup(String group, String eventId) {
        return new ConsumerGroups(calls).advance(group, eventId);
    }

    @Override
    public Optional<String> groupPosition(String group) {
        return new ConsumerGroups(calls).position(group);
    }

    @Override
    public void removeGroup(String group) {
        new ConsumerGroups(calls).remove(group);
    }

    @Override
    public void updateRules(SaleRules rules) {
        controls.setRules(rules);
    }

    @Override
    public void pause() {
        controls.setStatus(SaleStatus.PAUSED);
    }

    @Override
    public void resume() {
        controls.setStatus(SaleStatus.OPEN);
    }

    @Override
    public void resumeUnlessSuspended() {
        controls.resumeUnlessSuspended();
    }

    @Override
    public void end() {
        controls.setStatus(SaleStatus.ENDED);
    }

    @Override
    public Reconciliation reconcile() {
        return Reconciler.run(calls);
    }

    @Override
    public void purge() {
        controls.purge();
        names.unregister(calls);
    }

    @Override
    public Optional<Instant> purgedAt() {
        return controls.purgedAt();
    }

    @Override
    public Optional<Instant> trimmedAt() {
        return reads.snapshot().anchor().map(EventCodec::timeOf);
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        if (!type.isInstance(this)) {
            throw new IllegalArgumentException(this + " does not wrap a " + type.getName() + ".");
        }
        return type.cast(this);
    }

    @Override
    public String toString() {
        return "Sale '" + name() + "'";
    }

    // What the ledger needs beyond the public interface

    public AtomicReads reads() {
        return reads;
    }

    public LedgerReports ledgerReports(String group) {
        return new LedgerReports(calls, group);
    }

    public RecoveryReader recoveryReader() {
        return new RecoveryReader(calls);
    }

    /** Starts to write a recovered sale. Returns empty if the sale has changed since it was read. */
    public Optional<RecoveryWriter> beginRecovery(RecoveryReader.State seen, RecoveryWriter.Source ledger) {
        return RecoveryWriter.begin(calls, names, seen, ledger);
    }

    /**
     * Runs the watcher whenever the sale may have changed, or has a hold to expire. It must not block. This does not wait
     * for Redis, and the sale need not exist.
     */
    public Subscription watch(Runnable watcher) {
        return monitor.watch(calls, watcher);
    }

    /** Returns how often the sale's client has met a server that may have lost data. */
    public long serverChanges() {
        return monitor.serverChanges();
    }

    /** Returns the list of all the client's sales. */
    public SaleDirectory directory() {
        return directory;
    }
}
