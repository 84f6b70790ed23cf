package dev.latchkey.spring.consumer;

import dev.latchkey.spring.locked.RunningCalls;
import dev.latchkey.stock.Subscription;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Keeps a subscription open from when the application is ready until after its web server and jobs have stopped. */
public final class SubscriptionLifecycle implements SmartLifecycle {
    private final int phase;
    private final Supplier<Subscription> subscribe;
    private volatile @Nullable Subscription running;

    private SubscriptionLifecycle(int phase, Supplier<Subscription> subscribe) {
        this.phase = phase;
        this.subscribe = subscribe;
    }

    /** For handlers that may take locks, and so must stop before shutdown waits for the holders. */
    public static SubscriptionLifecycle stoppedBeforeHolders(Supplier<Subscription> subscribe) {
        return new SubscriptionLifecycle(RunningCalls.PHASE * 2, subscribe);
    }

    /** For the ledger, which goes on recording the orders that holders place while shutdown waits for them. */
    public static SubscriptionLifecycle stoppedAfterHolders(Supplier<Subscription> subscribe) {
        return new SubscriptionLifecycle(RunningCalls.PHASE / 2, subscribe);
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
