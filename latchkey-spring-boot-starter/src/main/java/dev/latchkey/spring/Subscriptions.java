package dev.latchkey.spring;

import dev.latchkey.stock.Subscription;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Runs followers of sales' events from when the application is ready until after its web server and jobs have stopped. */
final class Subscriptions implements SmartLifecycle {
    /** Above the phase of connection factories, which handlers may use. */
    static final int PHASE = 2048;

    private final Supplier<Subscription> subscribe;
    private volatile @Nullable Subscription running;

    Subscriptions(Supplier<Subscription> subscribe) {
        this.subscribe = subscribe;
    }

    @Override
    public void start() {
        running = subscribe.get();
    }

    @Override
    public void stop() {
        Subscription stopping = running;
        running = null;
        if (stopping != null) {
            stopping.close();
        }
    }

    @Override
    public boolean isRunning() {
        return running != null;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }
}
