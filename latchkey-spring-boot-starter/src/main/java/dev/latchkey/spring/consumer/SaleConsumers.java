package dev.latchkey.spring.consumer;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.spring.annotation.AnnotationReader;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Subscription;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Keeps the application's {@link ConsumerMethod}s subscribed. Redis may come up, and an operator may create a sale,
 * after the application has started, so one thread retries those that could not start, and ends when all have. The
 * monitor keeps it from starting one after the close.
 */
public final class SaleConsumers implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(SaleConsumers.class);
    private static final long RETRY_MILLIS = 1_000;

    private final Latchkey latchkey;
    private final List<ConsumerMethod> waiting = new ArrayList<>();
    private final List<Subscription> started = new ArrayList<>();
    private final IdentityHashMap<ConsumerMethod, Class<?>> lastFailures = new IdentityHashMap<>();

    /**
     * Set outside the monitor, so that closing waits only for the try in progress, and not for a whole round of them.
     */
    private volatile boolean closing;

    private SaleConsumers(Latchkey latchkey) {
        this.latchkey = latchkey;
    }

    /**
     * Subscribes the consumer methods of all beans.
     *
     * @param latchkey called only if there is such a method, since an application with only a quorum has no such bean
     * @param lazily if true, start-up neither waits for Redis nor fails on its answer
     */
    public static Subscription start(
            ConfigurableListableBeanFactory beans,
            AnnotationReader<ConsumerAttributes> annotations,
            Supplier<Latchkey> latchkey,
            boolean lazily) {
        List<ConsumerMethod> methods = ConsumerMethod.allIn(beans, annotations);
        if (methods.isEmpty()) {
            return () -> {};
        }
        SaleConsumers consumers = new SaleConsumers(latchkey.get());
        try {
            methods.forEach(lazily ? consumers.waiting::add : consumers::startOrPostpone);
        } catch (RuntimeException e) {
            consumers.close();
            throw e;
        }
        Thread retries = new Thread(consumers::retry, "latchkey-consumer-start");
        retries.setDaemon(true);
        retries.start();
        return consumers;
    }

    private void startOrPostpone(ConsumerMethod method) {
        try {
            started.add(method.subscribe(latchkey));
        } catch (NoSuchSaleException | RedisUnavailableException e) {
            report(method, e);
            waiting.add(method);
        }
    }

    private synchronized void retry() {
        try {
            tryWaiting();
            while (!waiting.isEmpty()) {
                wait(RETRY_MILLIS);
                tryWaiting();
            }
        } catch (InterruptedException e) {
            LOG.warn("Interrupted, so {} will not start.", waiting);
        }
    }

    private void tryWaiting() {
        waiting.removeIf(method -> closing || tryToStart(method));
    }

    private boolean tryToStart(ConsumerMethod method) {
        try {
            started.add(method.subscribe(latchkey));
            LOG.info("{} now consumes sale '{}'.", method, method.sale());
            return true;
        } catch (LatchkeyException e) {
            report(method, e);
            return false;
        }
    }

    /** Warns when the kind of failure changes, as when Redis has come up and refuses the password. */
    private void report(ConsumerMethod method, LatchkeyException failure) {
        if (!failure.getClass().equals(lastFailures.put(method, failure.getClass()))) {
            LOG.warn("{} starts as soon as it can read sale '{}'. {}", method, method.sale(), failure.getMessage());
        }
    }

    @Override
    public void close() {
        closing = true;
        synchronized (this) {
            waiting.clear();
            notifyAll();
            started.forEach(Subscription::close);
        }
    }
}
