package dev.latchkey.internal.stock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.input.StockLimits;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.Session;
import dev.latchkey.internal.threads.Audience;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockListener;
import dev.latchkey.stock.Subscription;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * One client's sales, and the list of their names.
 *
 * <p>On a cluster that list is in another slot than the sales, so it cannot change in the same step. It errs on the side
 * of naming a sale that does not exist, and {@link #sales} checks each name.
 */
public final class StockClient implements AutoCloseable {
    private static final Script NAMES = SaleCalls.script("names.lua");
    private static final Script EXISTS = SaleCalls.script("exists.lua");
    private static final int MAX_SALES = 10_000;
    private static final int MAX_CONSUMERS = 1_000;

    final OrderDesk desk;

    private final Session session;
    private final Set<GroupConsumer> consumers = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Creates the sales of a client. The caller closes what it passes in, after closing this. */
    public StockClient(Session session, Executor callbacks, Optional<StockListener> listener) {
        this.session = session;
        this.desk = new OrderDesk(session, new Audience<>(listener, callbacks));
    }

    /** Returns a handle, without calling Redis. */
    public Sale sale(String name) {
        return new RedisSale(this, calls(name));
    }

    /** Creates the sale unless it exists with these rules. */
    public Sale create(String name, SaleRules rules) {
        Objects.requireNonNull(rules, "The rules are null. For no rules, pass SaleRules.none().");
        SaleCalls calls = calls(name);
        register(name, () -> new Controls(calls).create(rules));
        return new RedisSale(this, calls);
    }

    /** Returns the names of all sales, sorted. */
    public List<String> sales() {
        Reply reply = session.await(Keys.onSaleNames(NAMES).arg("list"));
        List<String> names = new ArrayList<>();
        while (reply.hasNext()) {
            names.add(reply.nextText());
        }
        return names.stream().filter(this::exists).sorted().toList();
    }

    /** Lists the name before, in case this process dies, and after, in case a purge removed it in between. */
    void register(String name, Runnable creation) {
        changeNames("add", name);
        creation.run();
        changeNames("add", name);
    }

    void unregister(String name) {
        changeNames("remove", name);
        if (exists(name)) {
            changeNames("add", name);
        }
    }

    private void changeNames(String verb, String name) {
        Reply reply = session.await(
                Keys.onSaleNames(NAMES).arg(verb).arg(name).arg(MAX_SALES).acknowledged(),
                failure -> SaleCalls.writeException(failure, "Repeat the call with the same arguments."));
        if (!reply.nextFlag()) {
            throw new SaleConflictException("Redis already has 10,000 sales. Purge some that have ended.");
        }
    }

    private boolean exists(String name) {
        SaleCalls calls = calls(name);
        try {
            var unused = calls.read(calls.call(EXISTS));
            return true;
        } catch (NoSuchSaleException e) {
            return false;
        }
    }

    private SaleCalls calls(String name) {
        return new SaleCalls(session, new Keys.OfSale(StockLimits.id("A sale's name", name)));
    }

    Subscription consume(SaleCalls calls, String group, Consumer<? super SaleEvent> handler) {
        if (consumers.size() >= MAX_CONSUMERS) {
            throw new OverloadedException("This client already runs 1,000 consumers. Close those no longer needed.");
        }
        GroupConsumer consumer = new GroupConsumer(calls, group, handler, consumers::remove);
        consumers.add(consumer);
        if (closed) {
            consumer.signalStop();
        }
        consumer.start();
        return consumer;
    }

    /** Stops the consumers, and lets the order calls in flight end. */
    @Override
    public void close() {
        closed = true;
        consumers.forEach(GroupConsumer::signalStop);
        consumers.forEach(GroupConsumer::close);
        desk.drain();
    }
}
