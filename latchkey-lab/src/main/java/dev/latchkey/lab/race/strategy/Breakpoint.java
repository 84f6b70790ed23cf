package dev.latchkey.lab.race.strategy;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Stalls the first order that reaches one kind of step, until the race resumes it. Safe for many threads. */
public final class Breakpoint {
    private final AtomicReference<Step.Kind> setAt;
    private final CompletableFuture<Boolean> hit = new CompletableFuture<>();
    private final CompletableFuture<Boolean> resumed = new CompletableFuture<>();

    /** With null, it stalls nothing. */
    public Breakpoint(Step.@Nullable Kind kind) {
        setAt = new AtomicReference<>(kind);
    }

    /** Completes when an order has stalled. */
    public CompletableFuture<Boolean> hit() {
        return hit;
    }

    /** Lets the stalled order go on, or clears the breakpoint if none has reached it. */
    public void resume() {
        setAt.set(null);
        resumed.complete(true);
    }

    boolean claim(Step.Kind reached) {
        return setAt.compareAndSet(reached, null);
    }

    void stall() {
        hit.complete(true);
        resumed.join();
    }
}
