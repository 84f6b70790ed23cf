package dev.latchkey.internal.stock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Redis;
import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.threads.Scheduler;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Hears which sales have changed, from {@code sale.lua}. It connects only once it is needed.
 *
 * <p>A hint only makes things prompt. Release 0.1.0 sends none, Redis may deny the channel, and a message can be lost.
 */
final class Hints {
    private static final String CHANNEL = Keys.NAMESPACE + "changed";
    private static final long CHECK_NANOS = MILLISECONDS.toNanos(100);

    private final Redis redis;
    private final Scheduler scheduler;
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private boolean maySubscribe = true;

    /** Called on I/O and timer threads, so it must not block. */
    interface Listener {
        /** This sale has new events, or has been suspended, purged or found lost. */
        void hinted(String sale);

        /** The subscription has begun, or begun again, so any sale may have changed unheard. */
        void missedHints();
    }

    Hints(Redis redis, Scheduler scheduler) {
        this.redis = redis;
        this.scheduler = scheduler;
    }

    void add(Listener listener) {
        listeners.add(listener);
    }

    /** Subscribes in the background, unless it has. */
    synchronized void listen() {
        if (maySubscribe) {
            maySubscribe = false;
            check(redis.subscribe(CHANNEL, sale -> listeners.forEach(listener -> listener.hinted(sale))), false);
        }
    }

    /** Keeps a late caller from opening a connection that nothing would close. */
    synchronized void close() {
        maySubscribe = false;
    }

    private void check(Subscriber subscriber, boolean wasListening) {
        scheduler.after(CHECK_NANOS, () -> {
            boolean isListening = subscriber.isListening();
            check(subscriber, isListening);
            if (isListening && !wasListening) {
                listeners.forEach(Listener::missedHints);
            }
        });
    }
}
