package dev.latchkey.internal.stock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Redis;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.StockListener;
import dev.latchkey.stock.Subscription;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One client's sales, and the list of their names.
 *
 * <p>On a cluster that list is in another slot than the sales, so it cannot change in the same step. It errs on the side
 * of naming a sale that does not exist, and {@link SaleDirectory} checks the names. Its shard can lose it while the sales
 * live on, so each client lists the sales that it meets again.
 */
public final class StockClient implements AutoCloseable {
    static final Script NAMES = SaleCalls.script("names.lua");
    private static final Script ENLIST = SaleCalls.script("enlist.lua");

    private static final int MAX_SALES = 10_000;
    private static final int MAX_CONSUMERS = 1_000;

    final OrderDesk desk;
    final SaleMonitor monitor;
    final SaleDirectory directory;

    private final ScriptRunner runner;
    private final SeenPoints seen;
    private final Hints hints;
    private final ListenerDispatcher<StockListener> listeners;
    private final Set<GroupConsumer> consumers = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Creates the sales of a client. The caller closes what it passes in, after closing this. */
    public StockClient(Redis redis, Scheduler scheduler, Executor callbacks, Optional<StockListener> listener) {
        this.runner = redis.main();
        this.seen = new SeenPoints(runner, scheduler, this::relist);
        this.listeners = new ListenerDispatcher<>(listener, callbacks);
        this.desk = new OrderDesk(runner, scheduler, seen, listeners);
        this.hints = new Hints(redis);
        this.monitor = new SaleMonitor(scheduler, hints);
        this.directory = new SaleDirectory(runner, scheduler, hints, this::calls);
        hints.add(monitor);
        hints.add(directory);
        redis.onServerChange(seen::speakUp);
        redis.onServerChange(monitor::serverChanged);
        redis.onServerChange(directory::missedHints);
    }

    /** Returns a handle, without calling Redis. */
    public Sale sale(String name) {
        return new RedisSale(this, calls(name));
    }

    /** Creates the sale unless it exists with these rules. */
    public Sale create(String name, SaleRules rules) {
        Objects.requireNonNull(rules, "The rules are null. For no rules, pass SaleRules.none().");
        SaleCalls calls = calls(name);
        return register(name, deadline -> {
            new Controls(calls).create(rules, deadline);
            return new RedisSale(this, calls);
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

    /** Lists the name before, in case this process dies, and after, in case a purge removed it in between. */
    <T> T register(String name, Function<Deadline, T> creation) {
        Deadline deadline = Deadline.startingNow(runner);
        add(enlist("add", name, "").unlessEvicting(), deadline);
        T created = creation.apply(deadline);
        add(enlist("add", name, ""), deadline);
        return created;
    }

    /** Takes a name off the list, unless a sale has it again. It may be cut or repeated at any point. */
    void unregister(String name) {
        String mark = purgeStep(enlist("mark", name, "")).nextText();
        if (mark.isEmpty() || exists(name)) {
            return;
        }
        purgeStep(enlist("remove", name, mark));
        if (exists(name)) { // Release 0.1.0 creates a sale without clearing the mark.
            purgeStep(enlist("add", name, ""));
        }
    }

    private boolean exists(String name) {
        return purgeStep(calls(name).callInGrace(SeenPoints.EXISTS)).nextLong() != SaleCalls.NO_SALE;
    }

    /** The sale has been deleted by now, so no failure may say that the purge did nothing. */
    private Reply purgeStep(Call call) {
        return runner.await(call, failure -> SaleCalls.writeException(failure.afterUnansweredCopy(true)));
    }

    private void relist(String name) {
        if (runner.isSharded()) {
            runner.run(
                    SaleKeys.onSaleNames(NAMES).arg("add").arg(name).arg(MAX_SALES),
                    Receiver.of(reply -> {}, failure -> {}));
        }
    }

    private static Call enlist(String verb, String name, String mark) {
        Call call = SaleKeys.onSaleNamesAndMarks(ENLIST);
        return call.arg(verb).arg(name).arg(MAX_SALES).arg(mark).acknowledged();
    }

    private static void add(Call call, Deadline deadline) {
        if (!deadline.await(call, SaleCalls::writeException).nextFlag()) {
            throw new SaleConflictException("Redis already has 10,000 sales. Purge some that have ended.");
        }
    }

    private SaleCalls calls(String name) {
        return new SaleCalls(runner, seen, new SaleKeys(StockLimits.checkId("A sale's name", name)));
    }

    Subscription consume(SaleCalls calls, String group, Consumer<? super SaleEvent> handler) {
        if (consumers.size() >= MAX_CONSUMERS) {
            throw new OverloadedException("This client already runs 1,000 consumers. Close those no longer needed.");
        }
        GroupConsumer consumer = new GroupConsumer(
                calls, group, handler, new FailureReporter(calls.name(), group, listeners), monitor, consumers::remove);
        consumers.add(consumer);
        if (closed) {
            consumer.signalStop();
        }
        consumer.start();
        return consumer;
    }

    /** Stops the consumers, and waits for their handlers. */
    public void stopConsumers() {
        closed = true;
        consumers.forEach(GroupConsumer::signalStop);
        consumers.forEach(GroupConsumer::close);
    }

    /** Lets the order calls in flight end. */
    @Override
    public void close() {
        hints.close();
        desk.drain();
    }
}
