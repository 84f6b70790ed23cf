package dev.latchkey.internal.stock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.OrderRequest.Message;
import dev.latchkey.stock.FailingEvent;
import dev.latchkey.stock.LoadResult;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleOverview;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A handle on a sale. It has no state of its own, and passes each call to the class that knows its script. */
final class RedisSale implements Sale {
    private static final Script GROUP = SaleCalls.script("group.lua");
    private static final Duration SHORTEST_HOLD = Duration.ofMillis(1);

    final StockClient client;
    final SaleCalls calls;

    final Listings listings;
    private final Controls controls;

    RedisSale(StockClient client, SaleCalls calls) {
        this.client = client;
        this.calls = calls;
        this.listings = new Listings(calls);
        this.controls = new Controls(calls);
    }

    static RedisSale of(Sale sale) {
        return sale.unwrap(RedisSale.class);
    }

    @Override
    public String name() {
        return calls.name();
    }

    @Override
    public Outcome buy(Order order) {
        return client.desk.await(calls.keys(), buying(order));
    }

    @Override
    public CompletableFuture<Outcome> buyAsync(Order order) {
        return client.desk.submit(calls.keys(), buying(order));
    }

    @Override
    public Outcome reserve(Order order, Duration hold) {
        return client.desk.await(calls.keys(), reserving(order, hold));
    }

    @Override
    public CompletableFuture<Outcome> reserveAsync(Order order, Duration hold) {
        return client.desk.submit(calls.keys(), reserving(order, hold));
    }

    @Override
    public Outcome confirm(String orderId) {
        return client.desk.await(calls.keys(), moving("confirm", orderId));
    }

    @Override
    public CompletableFuture<Outcome> confirmAsync(String orderId) {
        return client.desk.submit(calls.keys(), moving("confirm", orderId));
    }

    @Override
    public Outcome cancel(String orderId) {
        return client.desk.await(calls.keys(), moving("cancel", orderId));
    }

    @Override
    public CompletableFuture<Outcome> cancelAsync(String orderId) {
        return client.desk.submit(calls.keys(), moving("cancel", orderId));
    }

    @Override
    public Outcome refund(String orderId) {
        return client.desk.await(calls.keys(), moving("refund", orderId));
    }

    @Override
    public CompletableFuture<Outcome> refundAsync(String orderId) {
        return client.desk.submit(calls.keys(), moving("refund", orderId));
    }

    @Override
    public LoadResult load(Map<String, Long> totals) {
        return Loader.load(calls, totals);
    }

    @Override
    public Outcome adjust(String adjustmentId, String sku, long delta) {
        StockLimits.checkId("An adjustment's id", adjustmentId);
        StockLimits.checkId("A SKU", sku);
        if (Require.between("An adjustment", delta, -StockLimits.TOTAL, StockLimits.TOTAL) == 0) {
            throw new IllegalArgumentException("An adjustment must not be zero: restock above it, write off below it.");
        }
        return client.desk.await(calls.keys(), Message.about(adjustmentId, "adjust", sku, Long.toString(delta)));
    }

    @Override
    public Optional<OrderRecord> order(String orderId) {
        return listings.order(orderId);
    }

    @Override
    public StockLevel stock(String sku) {
        return listings.stock(sku);
    }

    @Override
    public SaleInfo info() {
        return controls.info();
    }

    @Override
    public Page<StockLevel> levels(String cursor, int limit) {
        return listings.levels(cursor, limit);
    }

    @Override
    public SaleOverview overview() {
        Controls.Snapshot snapshot = controls.snapshot();
        return new SaleOverview(snapshot.info(), snapshot.backlog());
    }

    @Override
    public Page<StockLevel> scanLevels(String cursor) {
        Require.text("A cursor", cursor, 0, StockLimits.ID_LENGTH);
        return listings.levelsStep(cursor, SaleCalls.STEP).page();
    }

    @Override
    public Page<OrderRecord> orders(String cursor, int limit) {
        return listings.orders(cursor, limit);
    }

    @Override
    public List<OrderRecord> recentOrders(int limit) {
        return listings.recentOrders(limit, () -> controls.snapshot().info().orders());
    }

    @Override
    public Page<SaleEvent> events(String cursor, int limit) {
        return listings.events(cursor, limit);
    }

    @Override
    public Subscription consume(String group, Consumer<? super SaleEvent> handler) {
        return client.consume(calls, checked(group), Objects.requireNonNull(handler, "The handler is null."));
    }

    @Override
    public Map<String, Long> failingGroups() {
        return new FailingEvents(calls).countByGroup();
    }

    @Override
    public List<FailingEvent> failingEvents(String group, int limit) {
        return new FailingEvents(calls).oldest(checked(group), limit);
    }

    @Override
    public void markHandled(String group, String eventId) {
        var unused = calls.write(calls.call(GROUP).arg(checked(group)).arg(Events.position(eventId)));
    }

    @Override
    public void removeGroup(String group) {
        var unused = calls.write(calls.call(GROUP).arg(checked(group)));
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
    public void end() {
        controls.setStatus(SaleStatus.ENDED);
    }

    @Override
    public Reconciliation reconcile() {
        return new Reconciler(calls).run();
    }

    @Override
    public void purge() {
        controls.purge();
        client.unregister(name());
    }

    @Override
    public Optional<Instant> purgedAt() {
        return Optional.of(new Salvage(this).state(Page.FIRST).purgedAt()).filter(time -> !time.equals(Instant.EPOCH));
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

    private static Message buying(Order order) {
        Objects.requireNonNull(order, "The order is null.");
        return Message.placing(order, "buy");
    }

    private static Message reserving(Order order, Duration hold) {
        Objects.requireNonNull(order, "The order is null.");
        long millis =
                Require.between("A hold", hold, SHORTEST_HOLD, StockLimits.HOLD).toMillis();
        return Message.placing(order, "reserve", Long.toString(millis));
    }

    private static Message moving(String verb, String orderId) {
        return Message.about(StockLimits.checkId("An order's id", orderId), verb);
    }

    private static String checked(String group) {
        return StockLimits.checkId("A group's name", group);
    }
}
