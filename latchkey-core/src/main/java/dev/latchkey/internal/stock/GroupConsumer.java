package dev.latchkey.internal.stock;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Signal;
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
 * <p>Each call of {@code consume.lua} reports what was handled and fetches more. Events stay pending under this
 * consumer's name until reported, and the script hands those out again first, so a lost reply costs nothing. That also
 * marks them as recently delivered, which is why a long batch is cut short after a second: the rest of the group would
 * otherwise take this consumer for dead.
 */
final class GroupConsumer implements Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(GroupConsumer.class);
    private static final Script CONSUME = SaleCalls.script("consume.lua");
    private static final int BATCH = 100;
    private static final int TRIES = 3;
    private static final long TAKE_OVER_MILLIS = 10_000;
    private static final long IDLE_PAUSE_MILLIS = 50;
    private static final long RETRY_PAUSE_MILLIS = 200;
    private static final long OUTAGE_PAUSE_MILLIS = 500;
    private static final long REPORT_EVERY_NANOS = SECONDS.toNanos(1);
    private static final long CLOSE_WAIT_MILLIS = 30_000;

    private final SaleCalls calls;
    private final String group;
    private final Consumer<? super SaleEvent> handler;
    private final Consumer<GroupConsumer> onEnd;
    private final String name = UUID.randomUUID().toString();
    private final Thread thread = Scheduler.daemon("latchkey-consumer", this::run);
    private final Signal stop = new Signal();
    private final Signal ended = new Signal();

    private final List<String> handled = new ArrayList<>();
    private final List<String> setAside = new ArrayList<>();
    private String takeOverCursor = "0-0";

    GroupConsumer(SaleCalls calls, String group, Consumer<? super SaleEvent> handler, Consumer<GroupConsumer> onEnd) {
        this.calls = calls;
        this.group = group;
        this.handler = handler;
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
        boolean failing = false;
        try {
            while (!stop.isRaised()) {
                try {
                    handleAll(exchange(BATCH));
                    failing = false;
                } catch (RuntimeException e) {
                    if (!failing) {
                        LOG.warn("Group '{}' cannot read events, and keeps trying. {}", group, e.getMessage());
                    }
                    failing = true;
                    stop.await(OUTAGE_PAUSE_MILLIS);
                }
            }
            var unused = exchange(0);
        } catch (RuntimeException e) {
            LOG.info("Group '{}' will get this consumer's last events again. {}", group, e.getMessage());
        } finally {
            end();
        }
    }

    private void end() {
        onEnd.accept(this);
        ended.raise();
    }

    private void handleAll(List<SaleEvent> events) {
        if (events.isEmpty()) {
            stop.await(IDLE_PAUSE_MILLIS);
        }
        long startNanos = System.nanoTime();
        for (SaleEvent event : events) {
            if (stop.isRaised() || System.nanoTime() - startNanos > REPORT_EVERY_NANOS) {
                return;
            }
            (handle(event) ? handled : setAside).add(event.id());
        }
    }

    private boolean handle(SaleEvent event) {
        for (int tries = 1; ; tries++) {
            try {
                handler.accept(event);
                return true;
            } catch (Throwable e) { // Also an AssertionError or a StackOverflowError, which would end the consumer.
                if (tries == TRIES || stop.isRaised()) {
                    LOG.warn(
                            "Group '{}' failed to handle event {} of sale '{}', and will get it again later.",
                            group,
                            event.id(),
                            calls.name(),
                            e);
                    return false;
                }
                stop.await(RETRY_PAUSE_MILLIS);
            }
        }
    }

    /** Asking for no events leaves the group. */
    private List<SaleEvent> exchange(int count) {
        Call call = calls.callInGrace(CONSUME).arg(group).arg(name).arg(count);
        call.arg(TAKE_OVER_MILLIS).arg(takeOverCursor).arg(handled.size());
        handled.forEach(call::arg);
        setAside.forEach(call::arg);
        Reply reply = calls.read(call.acknowledged()); // No handler acts on an event that a failover could lose.
        handled.clear();
        setAside.clear();
        takeOverCursor = reply.nextText();
        return Events.readAll(reply);
    }

    void signalStop() {
        stop.raise();
    }

    @Override
    public void close() {
        signalStop();
        if (!Thread.currentThread().equals(thread)) {
            ended.await(CLOSE_WAIT_MILLIS);
        }
    }
}
