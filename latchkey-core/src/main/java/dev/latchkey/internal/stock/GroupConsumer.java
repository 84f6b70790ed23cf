package dev.latchkey.internal.stock;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.threads.DaemonThreads;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.internal.threads.Wakeup;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.Subscription;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One member of a Redis consumer group, on a thread of its own.
 *
 * <p>Each call of {@code consume.lua} reports what was handled and fetches more. Events stay pending under this
 * consumer's name until reported, and the script hands those out again first, so a lost reply costs nothing. That also
 * marks them as recently delivered, which is why a long batch is cut short after a second: the rest of the group would
 * otherwise take this consumer for dead. With nothing to do, it rests until the {@link SaleMonitor} wakes it.
 *
 * <p>An event that fails waits in Redis for its next try; see {@code retries.lua}. Retries come one to a call, and while
 * other events wait, those that fail again get a fifth of the time at most. One event in ten seconds has its first
 * retries on the spot, so that a brief fault does not change the order.
 */
final class GroupConsumer implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(GroupConsumer.class);
    private static final Script CONSUME = SaleCalls.script("consume.lua");
    private static final int BATCH = 100;
    private static final int TRIES_ON_THE_SPOT = 3;
    private static final long RETRY_PAUSE_MILLIS = 200;
    private static final long ON_THE_SPOT_EVERY_NANOS = SECONDS.toNanos(10);
    private static final int OTHERS_TIME_PER_FAILURE = 4;
    private static final long OUTAGE_PAUSE_MILLIS = 500;
    private static final long UNTIL_WOKEN = Long.MAX_VALUE;
    private static final long REPORT_EVERY_NANOS = SECONDS.toNanos(1);
    private static final long CLOSE_WAIT_MILLIS = 30_000;

    private final SaleCalls calls;
    private final String group;
    private final Consumer<? super SaleEvent> handler;
    private final FailureReporter reporter;
    private final SaleMonitor monitor;
    private final Consumer<GroupConsumer> onEnd;
    private final String name = UUID.randomUUID().toString();
    private final Thread thread = DaemonThreads.create("latchkey-consumer", this::run);
    private final Wakeup wakeup = new Wakeup();
    private final Signal stop = new Signal();
    private final Signal ended = new Signal();

    private final List<String> handled = new ArrayList<>();
    private final Map<String, Long> triesOfFailed = new LinkedHashMap<>();
    private String retryCursor = "-";
    private long retriesYieldUntilNanos = System.nanoTime();
    private long nextOnTheSpotNanos = System.nanoTime();

    /** The first event is a retry if it has failed before. The time to rest applies if there is no event. */
    private record Delivery(long restMillis, long triesOfFirst, List<SaleEvent> events) {}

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

    /** Creates the group on the caller's thread, so that a missing sale throws and a purge already waits for it. */
    void start() {
        try {
            var unused = exchange(0);
        } catch (RuntimeException e) {
            end();
            throw e;
        }
        thread.start();
    }

    private void run() {
        try (Subscription watching = monitor.watch(calls, wakeup::wake)) {
            consumeUntilStopped();
            var unused = exchange(0);
        } catch (RuntimeException e) {
            LOG.info("Group '{}' will get this consumer's last events again. {}", group, e.getMessage());
        } finally {
            end();
        }
    }

    private void consumeUntilStopped() {
        boolean failing = false;
        while (!stop.isRaised()) {
            try {
                handleAll(exchange(BATCH));
                failing = false;
            } catch (RuntimeException e) {
                if (!failing) {
                    LOG.warn("Group '{}' cannot read events, and keeps trying. {}", group, e.getMessage());
                }
                failing = true;
                if (e instanceof NoSuchSaleException) {
                    reporter.withdraw();
                    wakeup.await(UNTIL_WOKEN);
                } else {
                    stop.await(OUTAGE_PAUSE_MILLIS);
                }
            }
        }
    }

    private void end() {
        reporter.withdraw();
        onEnd.accept(this);
        ended.raise();
    }

    private void handleAll(Delivery delivery) {
        List<SaleEvent> events = delivery.events();
        if (events.isEmpty()) {
            wakeup.await(delivery.restMillis() < 0 ? UNTIL_WOKEN : delivery.restMillis());
        }
        long startNanos = System.nanoTime();
        if (delivery.triesOfFirst() > 0) {
            retry(events.get(0), delivery.triesOfFirst());
            events = events.subList(1, events.size());
        }
        for (SaleEvent event : events) {
            if (stop.isRaised() || System.nanoTime() - startNanos > REPORT_EVERY_NANOS) {
                return;
            }
            handle(event, 0);
        }
    }

    private void retry(SaleEvent event, long earlierTries) {
        long startNanos = System.nanoTime();
        if (stop.isRaised()) {
            triesOfFailed.put(event.id(), earlierTries);
        } else if (!handle(event, earlierTries)) {
            long nowNanos = System.nanoTime();
            retriesYieldUntilNanos = nowNanos + OTHERS_TIME_PER_FAILURE * (nowNanos - startNanos);
        }
    }

    private boolean handle(SaleEvent event, long earlierTries) {
        boolean onTheSpot = earlierTries == 0 && System.nanoTime() - nextOnTheSpotNanos >= 0;
        for (long tries = earlierTries + 1; ; tries++) {
            try {
                handler.accept(event);
                handled.add(event.id());
                return true;
            } catch (Throwable e) { // Also an AssertionError or a StackOverflowError, which would end the consumer.
                reporter.handlerFailed(event, e);
                if (onTheSpot) {
                    nextOnTheSpotNanos = System.nanoTime() + ON_THE_SPOT_EVERY_NANOS;
                }
                if (!onTheSpot || tries == TRIES_ON_THE_SPOT || stop.isRaised()) {
                    triesOfFailed.put(event.id(), tries);
                    reporter.setAside(event, tries, e);
                    return false;
                }
                stop.await(RETRY_PAUSE_MILLIS);
            }
        }
    }

    /** Asking for no events leaves the group. */
    private Delivery exchange(int count) {
        Call call = calls.callInGrace(CONSUME).arg(group).arg(name).arg(count);
        call.arg(System.nanoTime() - retriesYieldUntilNanos >= 0)
                .arg(retryCursor)
                .arg(handled.size());
        handled.forEach(call::arg);
        triesOfFailed.forEach((id, tries) -> call.arg(id).arg(tries));
        Reply reply = calls.read(call.acknowledged()); // No handler acts on an event that a failover could lose.
        handled.clear();
        triesOfFailed.clear();
        retryCursor = reply.nextText();
        reporter.counted(reply.nextLong());
        return new Delivery(reply.nextLong(), reply.nextLong(), Events.readAll(reply));
    }

    void signalStop() {
        stop.raise();
        wakeup.wake();
    }

    @Override
    public void close() {
        signalStop();
        if (!Thread.currentThread().equals(thread)) {
            ended.await(CLOSE_WAIT_MILLIS);
        }
    }
}
