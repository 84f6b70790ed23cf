package dev.latchkey.internal.stock;

import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.stock.admin.SaleControls;
import dev.latchkey.internal.stock.admin.SaleDirectory;
import dev.latchkey.internal.stock.admin.SaleNames;
import dev.latchkey.internal.stock.calls.HistoryTracker;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.events.ChangeHints;
import dev.latchkey.internal.stock.events.Consumers;
import dev.latchkey.internal.stock.events.EventWaits;
import dev.latchkey.internal.stock.events.SaleMonitor;
import dev.latchkey.internal.stock.format.SaleKeys;
import dev.latchkey.internal.stock.orders.OrderDispatcher;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.StockListener;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;

/** Builds and connects the parts that all of one client's sales share, and hands out {@link RedisSale} handles. */
public final class StockClient implements AutoCloseable {
    private final ScriptRunner runner;
    private final Scheduler scheduler;
    private final SaleNames names;
    private final HistoryTracker history;
    private final OrderDispatcher orders;
    private final ChangeHints hints;
    private final SaleMonitor monitor;
    private final Consumers consumers;
    private final EventWaits eventWaits;
    private final SaleDirectory directory;

    /** Creates the sales of a client. The caller closes what it passes in, after closing this. */
    public StockClient(Redis redis, Scheduler scheduler, Executor callbacks, Optional<StockListener> listener) {
        ListenerDispatcher<StockListener> listeners = new ListenerDispatcher<>(listener, callbacks);
        this.runner = redis.main();
        this.scheduler = scheduler;
        this.names = new SaleNames(runner);
        this.history = new HistoryTracker(runner, scheduler, names::relist);
        this.orders = new OrderDispatcher(runner, scheduler, history, listeners);
        this.hints = new ChangeHints(redis);
        this.monitor = new SaleMonitor(scheduler, hints);
        this.consumers = new Consumers(monitor, listeners);
        this.eventWaits = new EventWaits(monitor, scheduler, callbacks);
        this.directory = new SaleDirectory(names, scheduler, hints, this::calls);
        hints.add(monitor);
        hints.add(directory);
        redis.onServerChange(history::checkAllSales);
        redis.onServerChange(monitor::serverChanged);
        redis.onServerChange(directory::missedHints);
    }

    /** Returns a handle, without calling Redis. */
    public Sale sale(String name) {
        return handle(calls(name));
    }

    /** Sends the order calls that this block starts together. */
    public void batch(Runnable calls) {
        orders.batch(calls);
    }

    /** Creates the sale unless it exists with these rules. */
    public Sale create(String name, SaleRules rules) {
        Objects.requireNonNull(rules, "The rules are null. For no rules, pass SaleRules.none().");
        SaleCalls calls = calls(name);
        return names.register(calls, deadline -> {
            new SaleControls(calls).create(rules, deadline);
            return handle(calls);
        });
    }

    /** Returns the names of all sales, sorted. */
    public List<String> sales() {
        return directory.sales();
    }

    /** Returns the reason for each sale that is suspended, sorted by name. */
    public Map<String, String> suspendedSales() {
        return directory.suspendedSales();
    }

    /** Returns the names of the sales that this client has seen, and that Redis has since lost, sorted. */
    public List<String> lostSales() {
        return directory.lostAmong(history.salesSeen());
    }

    private SaleCalls calls(String name) {
        return new SaleCalls(runner, scheduler, history, new SaleKeys(StockLimits.checkId("A sale's name", name)));
    }

    private Sale handle(SaleCalls calls) {
        return new RedisSale(calls, orders, consumers, eventWaits, monitor, names, directory);
    }

    /** Stops the consumers, and waits for their handlers. */
    public void stopConsumers() {
        consumers.stopAll();
    }

    /** Lets the order calls in flight end, and fails the waits for events. */
    @Override
    public void close() {
        hints.close();
        eventWaits.close();
        orders.drain();
    }
}
