package dev.latchkey.internal.stock.events;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.Subscription;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One member of a Redis consumer group, on a thread of its own.
 *
 * <p>Each call of {@code consume.lua} reports what was handled and fetches more. Entries stay pending under this
 * consumer's name until they are reported, and the script returns those first, so a lost reply loses nothing. Each call
 * also resets their idle time. A slow batch is therefore cut short after a second, or the rest of the group would take this
 * consumer for dead and claim its events. With nothing to do, it rests until the {@link SaleMonitor} wakes it.
 *
 * <p>An event whose handler fails waits in Redis for its next try; see {@code retries.lua}. A call returns one retry at
 * most, and while other events wait, retries that fail again get a fifth of the time at most. Once in ten seconds a failed
 * event is retried immediately, before later ones, so that a brief fault does not change the order.
 *
 * <p>After {@link #start}, only the worker's thread touches the mutable fields.
 */
final class GroupConsumer implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(GroupConsumer.class);
    private static final int BATCH = 100;
    private static final int QUICK_TRIES = 3;
    private static final long QUICK_PAUSE_MILLIS = 200;
    private static final long IMMEDIATE_RETRY_EVERY_NANOS = SECONDS.toNanos(10);

    /** After a retry has failed, other events go first for this many times as long as it took. */
    private static final int OTHERS_TIME_PER_FAILURE = 4;

    private static final long OUTAGE_PAUSE_MILLIS = 500;
    private static final long UNTIL_WOKEN = Long.MAX_VALUE;
    private static final long REPORT_EVERY_NANOS = SECONDS.toNanos(1);
    private static final Script CONSUME = script("consume.lua");

    private final SaleCalls calls;
    private final String group;
    private final Consumer<? super SaleEvent> handler;
    private final FailureReporter reporter;
    private final SaleMonitor monitor;
    private final Consumer<GroupConsumer> onEnd;
    private final String name = UUID.randomUUID().toString();
    private final Worker worker = new Worker("latchkey-consumer", unused -> run());

    private List<PendingEntry> toReport = List.of();
    private String retryCursor = "-";
    private boolean readsFailing;
    private long retriesYieldUntilNanos;
    private long nextImmediateRetryNanos;

    /** What one call fetched. Only the first entry can be a retry. The time to rest applies if there is no entry. */
    private record Delivery(long restMillis, List<PendingEntry> entries) {}

    GroupConsumer(
            SaleCalls calls,
            String group,
            Consumer<? super SaleEvent> handler,
            FailureReporter reporter,
            SaleMonitor monitor,
            Consumer<GroupConsumer> onEnd) {
        this.calls = calls;
        this.group = group;
        this.handler = handler;
        this.reporter = reporter;
        this.monitor = monitor;
        this.onEnd = onEnd;
    }

    /** Loads a script that includes {@code retries.lua}. */
    static Script script(String file) {
        return SaleScripts.beside(GroupConsumer.class, file)
                .with("TRIES_LIMIT", PendingEntry.TRIES_LIMIT)
                .with("FIRST_HANDLED", PendingEntry.FIRST_HANDLED)
                .with("QUICK_TRIES", QUICK_TRIES)
                .with("QUICK_PAUSE_MILLIS", QUICK_PAUSE_MILLIS);
    }

    /** Creates the group on the caller's thread, so that a missing sale throws and a purge already waits for it. */
    void start() {
        try {
            var unused = reportAndFetch(0);
        } catch (RuntimeException e) {
            end();
            worker.abandon();
            throw e;
        }
        worker.start();
    }

    private void run() {
        try (Subscription watching = monitor.watch(calls, worker::wake)) {
            worker.repeat(this::round);
            var unused = reportAndFetch(0);
        } catch (RuntimeException e) {
            LOG.info("Group '{}' will get this consumer's last events again. {}", group, e.getMessage());
        } finally {
            end();
        }
    }

    private void round() {
        try {
            handleAll(reportAndFetch(BATCH));
            readsFailing = false;
        } catch (RuntimeException e) {
            if (!readsFailing) {
                LOG.warn("Group '{}' cannot read events, and keeps trying. {}", group, e.getMessage());
            }
            readsFailing = true;
            if (e instanceof NoSuchSaleException) {
                reporter.withdraw();
                worker.rest(UNTIL_WOKEN);
            } else {
                worker.pause(OUTAGE_PAUSE_MILLIS);
            }
        }
    }

    private void end() {
        reporter.withdraw();
        onEnd.accept(this);
    }

    private void handleAll(Delivery delivery) {
        toReport = delivery.entries();
        if (toReport.isEmpty()) {
            worker.rest(delivery.restMillis() < 0 ? UNTIL_WOKEN : delivery.restMillis());
        }
        long startNanos = nowNanos();
        for (PendingEntry entry : toReport) {
            if (entry.failedPasses() > 0) {
                retryNext(entry);
                continue;
            }
            while (entry.hasNext() && !worker.isStopping() && nowNanos() - startNanos <= REPORT_EVERY_NANOS) {
                handleNext(entry);
            }
        }
    }

    private void retryNext(PendingEntry entry) {
        long startNanos = nowNanos();
        if (entry.hasNext() && !worker.isStopping() && !handleNext(entry)) {
            long endNanos = nowNanos();
            retriesYieldUntilNanos = endNanos + OTHERS_TIME_PER_FAILURE * (endNanos - startNanos);
        }
        if (entry.hasNext()) {
            retryCursor = entry.id();
        }
    }

    private boolean handleNext(PendingEntry entry) {
        SaleEvent event = entry.next();
        boolean retriesImmediately = entry.failedPasses() == 0 && nowNanos() >= nextImmediateRetryNanos;
        for (long tries = entry.failedPasses() + 1; ; tries++) {
            try {
                handler.accept(event);
                entry.nextWasHandled();
                return true;
            } catch (Throwable e) { // Also an AssertionError or a StackOverflowError, which would end the consumer.
                reporter.handlerFailed(event, e);
                if (retriesImmediately) {
                    nextImmediateRetryNanos = nowNanos() + IMMEDIATE_RETRY_EVERY_NANOS;
                }
                if (!retriesImmediately || tries == QUICK_TRIES || worker.isStopping()) {
                    entry.nextFailed(tries);
                    reporter.postponed(event, tries, e);
                    return false;
                }
                worker.pause(QUICK_PAUSE_MILLIS);
            }
        }
    }

    /** Asking for no events leaves the group. */
    private Delivery reportAndFetch(int count) {
        List<PendingEntry> finished =
                toReport.stream().filter(PendingEntry::isFinished).toList();
        Call call = calls.callInGrace(CONSUME).arg(group).arg(name).arg(count);
        call.arg(nowNanos() >= retriesYieldUntilNanos).arg(retryCursor).arg(finished.size());
        finished.forEach(entry -> call.arg(entry.id()));
        toReport.stream().filter(entry -> !entry.isFinished()).forEach(entry -> entry.report(call));
        Reply reply = calls.read(call.acknowledged()); // No handler acts on an event that a failover could lose.
        toReport = List.of();
        retryCursor = reply.nextText();
        reporter.updateCount(reply.nextLong());
        long restMillis = reply.nextLong();
        boolean startsWithRetry = reply.nextFlag();
        List<PendingEntry> entries = new ArrayList<>();
        while (reply.hasNext()) {
            entries.add(PendingEntry.read(reply, startsWithRetry && entries.isEmpty()));
        }
        return new Delivery(restMillis, entries);
    }

    private long nowNanos() {
        return calls.clock().nowNanos();
    }

    void stop() {
        worker.stop();
    }

    @Override
    public void close() {
        worker.close();
    }
}
