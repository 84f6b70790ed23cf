package dev.latchkey.internal.stock.events;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockListener;
import dev.latchkey.stock.Subscription;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Starts one client's consumers, and stops those that are still running when it closes. Safe for many threads. */
public final class Consumers {
    private static final int MAX_CONSUMERS = 1_000;

    private final SaleMonitor monitor;
    private final ListenerDispatcher<StockListener> listeners;
    private final Set<GroupConsumer> running = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public Consumers(SaleMonitor monitor, ListenerDispatcher<StockListener> listeners) {
        this.monitor = monitor;
        this.listeners = listeners;
    }

    public Subscription start(SaleCalls calls, String group, Consumer<? super SaleEvent> handler) {
        ConsumerGroups.checkName(group);
        Objects.requireNonNull(handler, "The handler is null.");
        if (running.size() >= MAX_CONSUMERS) {
            throw new OverloadedException("This client already runs 1,000 consumers. Close those no longer needed.");
        }
        FailureReporter reporter = new FailureReporter(calls.name(), group, calls.clock(), listeners);
        GroupConsumer consumer = new GroupConsumer(calls, group, handler, reporter, monitor, running::remove);
        running.add(consumer);
        if (closed) { // Checked after adding, so that either this or stopAll sees the other.
            consumer.stop();
        }
        consumer.start();
        return consumer;
    }

    /** Stops all consumers at once, and then waits for their handlers. */
    public void stopAll() {
        closed = true;
        running.forEach(GroupConsumer::stop);
        running.forEach(GroupConsumer::close);
    }
}
