package dev.latchkey.internal.lock;

import dev.latchkey.internal.redis.Failure;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One caller's wait for a lock. */
final class Waiter {
    final Terms terms;
    final long waitNanos;

    /** The calling thread's name, for warnings. */
    final String threadName;

    /** The thread that blocks for the lease. Null for an asynchronous wait, whose lease any thread may be using. */
    final @Nullable Thread taker;

    /** Turns true if the hold is bound to a thread and that thread has died. */
    final BooleanSupplier orphaned;

    /** Completes on any of the client's threads, so users' code must not be attached to it. */
    final CompletableFuture<Verdict> verdict = new CompletableFuture<>();

    /** Completes with the verdict, or sooner if that is about to come, so that a blocked thread can wake ahead of it. */
    final CompletableFuture<Boolean> alert = new CompletableFuture<>();

    /** Set by {@link Line} on arrival. */
    long arrivedNanos;

    long ticket;

    Waiter(Terms terms, long waitNanos, String threadName, @Nullable Thread taker, BooleanSupplier orphaned) {
        this.taker = taker;
        this.terms = terms;
        this.waitNanos = waitNanos;
        this.threadName = threadName;
        this.orphaned = orphaned;
    }

    long deadlineNanos() {
        return arrivedNanos + waitNanos;
    }

    /** How a wait ends, unless its caller abandons it. */
    sealed interface Verdict {}

    record Admitted(Hold hold) implements Verdict {}

    /** The wait ran out while the lock was known to be another's. */
    record TurnedAway(String holder) implements Verdict {}

    record Failed(Failure failure) implements Verdict {}
}
