package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Stalls the next order that reaches one kind of step, and says when it has. It springs at most once. */
final class Trap {
    private final Step.Kind kind;
    private final AtomicBoolean armed = new AtomicBoolean(true);
    private final CompletableFuture<Boolean> sprung = new CompletableFuture<>();
    private final CompletableFuture<Boolean> opened = new CompletableFuture<>();

    Trap(Step.Kind kind) {
        this.kind = kind;
    }

    Optional<Runnable> stallAfter(Step.Kind reached) {
        if (reached != kind || !armed.getAndSet(false)) {
            return Optional.empty();
        }
        return Optional.of(() -> {
            sprung.complete(true);
            opened.join();
        });
    }

    /** Returns false if the trap was opened first. */
    boolean awaitSprung() {
        return sprung.join();
    }

    boolean open() {
        armed.set(false);
        sprung.complete(false);
        return opened.complete(true);
    }
}
