package dev.latchkey.spring;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Subscription;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the application's {@link ConsumerMethod}s subscribed. An operator creates a sale, perhaps after the application
 * has started, so one thread retries those that could not start, and ends when all have. The monitor keeps it from
 * starting one after the close.
 */
final class SaleConsumers implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(SaleConsumers.class);
    private static final long RETRY_MILLIS = 1_000;

    private final Latchkey latchkey;
    private final List<ConsumerMethod> waiting = new ArrayList<>();
    private final List<Subscription> started = new ArrayList<>();

    private SaleConsumers(Latchkey latchkey) {
        this.latchkey = latchkey;
    }

    static Subscription start(List<ConsumerMethod> methods, Latchkey latchkey) {
        SaleConsumers consumers = new SaleConsumers(latchkey);
        for (ConsumerMethod method : methods) {
            try {
                consumers.started.add(method.subscribe(latchkey));
            } catch (NoSuchSaleException | RedisUnavailableException e) {
                LOG.warn("{} starts as soon as it can read sale '{}'. {}", method, method.sale(), e.getMessage());
                consumers.waiting.add(method);
            } catch (RuntimeException e) {
                consumers.close();
                throw e;
            }
        }
        Thread retries = new Thread(consumers::retry, "latchkey-consumer-start");
        retries.setDaemon(true);
        retries.start();
        return consumers;
    }

    private synchronized void retry() {
        try {
            while (!waiting.isEmpty()) {
                wait(RETRY_MILLIS);
                waiting.removeIf(this::tryToStart);
            }
        } catch (InterruptedException e) {
            LOG.warn("Interrupted, so {} will not start.", waiting);
        }
    }

    private boolean tryToStart(ConsumerMethod method) {
        try {
            started.add(method.subscribe(latchkey));
            LOG.info("{} now consumes sale '{}'.", method, method.sale());
            return true;
        } catch (LatchkeyException e) {
            LOG.debug("{} cannot start yet. {}", method, e.getMessage());
            return false;
        }
    }

    @Override
    public synchronized void close() {
        waiting.clear();
        notifyAll();
        started.forEach(Subscription::close);
    }
}
