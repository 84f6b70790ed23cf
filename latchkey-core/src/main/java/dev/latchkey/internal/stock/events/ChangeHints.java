package dev.latchkey.internal.stock.events;

import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.stock.format.SaleKeys;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Subscribes to the channel on which {@code sale.lua} publishes the name of a sale that has changed. It connects only
 * once it is needed.
 *
 * <p>Hints only shorten delays, and nothing may depend on one: release 0.1.0 sends none, Redis may deny the channel,
 * and a message can be lost.
 */
public final class ChangeHints {
    private final Redis redis;
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private boolean maySubscribe = true;

    /** Called on I/O and timer threads, so it must not block. */
    public interface Listener {
        /** This sale has new events, or has been suspended, purged or found lost. */
        void hinted(String sale);

        /** The subscription has begun, or begun again, so any sale may have changed without a hint arriving. */
        void missedHints();
    }

    public ChangeHints(Redis redis) {
        this.redis = redis;
    }

    public void add(Listener listener) {
        listeners.add(listener);
    }

    /** Subscribes in the background, unless it has. */
    public void listen() {
        subscribe().ifPresent(subscriber -> subscriber.whenListening(() -> listeners.forEach(Listener::missedHints)));
    }

    /** No listener is called under this monitor, since a listener calls {@link #listen} under its own. */
    private synchronized Optional<Subscriber> subscribe() {
        if (!maySubscribe) {
            return Optional.empty();
        }
        maySubscribe = false;
        return Optional.of(redis.subscribe(
                SaleKeys.CHANGES_CHANNEL, sale -> listeners.forEach(listener -> listener.hinted(sale))));
    }

    /** Keeps a late caller from opening a connection that nothing would close. */
    public synchronized void close() {
        maySubscribe = false;
    }
}
