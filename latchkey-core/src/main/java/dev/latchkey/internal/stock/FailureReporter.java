package dev.latchkey.internal.stock;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the listener of each failure of one consumer's handler, and the log of one a minute. One thread uses it. */
final class FailureReporter {
    private static final Logger LOG = LoggerFactory.getLogger(GroupConsumer.class);
    private static final long WARN_EVERY_NANOS = MINUTES.toNanos(1);

    private final String sale;
    private final String group;
    private final ListenerDispatcher<StockListener> listeners;

    private long warnedNanos = System.nanoTime() - WARN_EVERY_NANOS;
    private boolean warningStands;
    private long failingEvents;

    FailureReporter(String sale, String group, ListenerDispatcher<StockListener> listeners) {
        this.sale = sale;
        this.group = group;
        this.listeners = listeners;
    }

    void handlerFailed(SaleEvent event, Throwable exception) {
        LOG.debug("Group '{}' failed to handle event {} of sale '{}'.", group, event.id(), sale, exception);
        listeners.tell(listener -> listener.handlerFailed(sale, group, event, exception));
    }

    void setAside(SaleEvent event, long tries, Throwable exception) {
        if (System.nanoTime() - warnedNanos >= WARN_EVERY_NANOS) {
            warnedNanos = System.nanoTime();
            warningStands = true;
            LOG.warn(
                    "Group '{}' failed to handle event {} of sale '{}' on try {}, and will get it again later."
                            + " Failing events: {}; Sale.failingEvents lists them. This is logged once a minute at most.",
                    group,
                    event.id(),
                    sale,
                    tries,
                    Math.max(1, failingEvents),
                    exception);
        }
    }

    /** Takes the group's number of failing events, as Redis has it. */
    void counted(long events) {
        if (events == 0 && warningStands) {
            warningStands = false;
            LOG.info("Group '{}' has no failing events of sale '{}' any more.", group, sale);
        }
        publish(events);
    }

    /** Takes back the count, since this consumer can no longer keep it up to date. */
    void withdraw() {
        publish(0);
    }

    private void publish(long events) {
        if (events > 0 || failingEvents > 0) {
            listeners.tell(listener -> listener.eventsFailing(sale, group, events));
        }
        failingEvents = events;
    }
}
