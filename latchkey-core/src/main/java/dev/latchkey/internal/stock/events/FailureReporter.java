package dev.latchkey.internal.stock.events;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports each failure of one consumer's handler to the listener, and logs one a minute. One thread uses it. */
final class FailureReporter {
    private static final Logger LOG = LoggerFactory.getLogger(FailureReporter.class);
    private static final long WARN_EVERY_NANOS = MINUTES.toNanos(1);

    private final String sale;
    private final String group;
    private final Scheduler clock;
    private final ListenerDispatcher<StockListener> listeners;

    private long warnedNanos = -WARN_EVERY_NANOS;
    private boolean hasWarned;
    private long failingEvents;

    FailureReporter(String sale, String group, Scheduler clock, ListenerDispatcher<StockListener> listeners) {
        this.sale = sale;
        this.group = group;
        this.clock = clock;
        this.listeners = listeners;
    }

    void handlerFailed(SaleEvent event, Throwable exception) {
        LOG.debug("Group '{}' failed to handle event {} of sale '{}'.", group, event.id(), sale, exception);
        listeners.tell(listener -> listener.handlerFailed(sale, group, event, exception));
    }

    void postponed(SaleEvent event, long tries, Throwable exception) {
        if (clock.nowNanos() - warnedNanos >= WARN_EVERY_NANOS) {
            warnedNanos = clock.nowNanos();
            hasWarned = true;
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
    void updateCount(long events) {
        if (events == 0 && hasWarned) {
            hasWarned = false;
            LOG.info("Group '{}' has no failing events of sale '{}' any more.", group, sale);
        }
        publish(events);
    }

    /** Reports a count of zero, since this consumer can no longer keep the count up to date. */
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
