package dev.latchkey.spring;

import dev.latchkey.stock.Subscription;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Runs followers of sales' events from when the application is ready until after its web server and jobs have stopped. */
final class Subscriptions implements SmartLifecycle {
    private final int phase;
    private final Supplier<Subscription> subscribe;
    private volatile @Nullable Subscription running;

    private Subscriptions(int phase, Supplier<Subscription> subscribe) {
        this.phase = phase;
        this.subscribe = subscribe;
    }

    /** For handlers that may take locks, and so must stop before shutdown waits for the holders. */
    static Subscriptions stoppedBeforeHolders(Supplier<Subscription> subscribe) {
        return new Subscriptions(RunningCalls.PHASE * 2, subscribe);
    }

    /** For the ledger, which goes on recording the orders that holders place while shutdown waits for them. */
    static Subscriptions stoppedAfterHolders(Supplier<Subscription> subscribe) {
        return new Subscriptions(RunningCalls.PHASE / 2, subscribe);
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
        return phase;
    }
}
