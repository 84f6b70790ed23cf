package dev.latchkey.internal.waiting;

import dev.latchkey.internal.lease.ClientContext;
import dev.latchkey.lock.LockTimeoutException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One call for a lease that is in progress, and the ways for its caller to wait: blocking, with or without interrupts, or
 * through a future. Each way abandons the wait if it leaves early, so that no lease is left without a holder.
 *
 * @param <L> the kind of lease
 */
public abstract class Acquisition<L> {
    /** A lease, or else what to throw for a wait of so many nanoseconds that ran out. */
    public record Result<L>(Optional<L> lease, @Nullable LongFunction<LockTimeoutException> timeout) {
        /** Returns the result of a wait that ended with this lease. */
        public static <L> Result<L> of(L lease) {
            return new Result<>(Optional.of(lease), null);
        }
    }

    private final ClientContext context;
    private final long waitNanos;

    /** Starts a call that may wait for this long. */
    protected Acquisition(ClientContext context, long waitNanos) {
        this.context = context;
        this.waitNanos = waitNanos;
    }

    /** Completes normally, on any of the client's threads, when the wait has ended. */
    public abstract CompletableFuture<?> end();

    /** Completes no later than {@link #end}, and sooner if that is about to come. */
    protected CompletableFuture<?> alertedOrEnded() {
        return end();
    }

    /** Returns the result or throws the failure. It is called once, after the end, where users' code may run. */
    public abstract Result<L> result();

    /** Withdraws the wait, and frees whatever it has gained. */
    public abstract void abandon();

    /** Returns for how long the caller would wait. */
    public final long waitNanos() {
        return waitNanos;
    }

    /** Blocks until the end. An interrupt abandons the wait. */
    public final Acquisition<L> awaitEnd() throws InterruptedException {
        try {
            alertedOrEnded().get();
            context.spinner().spinFor(end());
            end().get();
            return this;
        } catch (InterruptedException e) {
            abandon();
            throw e;
        } catch (ExecutionException e) {
            throw new AssertionError("A wait always ends with a value.", e);
        }
    }

    /** Blocks until the end. An interrupt stays set. */
    public final Acquisition<L> awaitEndUninterruptibly() {
        alertedOrEnded().join();
        context.spinner().join(end());
        return this;
    }

    /** After the end: returns the lease, or nothing if the wait ran out. */
    public final Optional<L> leaseIfAny() {
        return result().lease();
    }

    /** After the end: returns the lease, or throws if the wait ran out. */
    public final L lease() {
        Result<L> result = result();
        return result.lease()
                .orElseThrow(() -> Objects.requireNonNull(result.timeout()).apply(waitNanos));
    }

    /**
     * Returns a future that completes on a callback thread. If the user completes it first, as by cancelling it, the wait is
     * abandoned.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // Both callbacks report through the returned future.
    public static <T> CompletableFuture<T> toFuture(Acquisition<? extends T> acquisition) {
        CompletableFuture<T> future = new CompletableFuture<>();
        AtomicReference<T> delivered = new AtomicReference<>();
        future.whenComplete((lease, error) -> {
            if (lease == null || !lease.equals(delivered.get())) {
                acquisition.abandon();
            }
        });
        Runnable deliver = () -> {
            try {
                T lease = acquisition.lease();
                delivered.set(lease);
                future.complete(lease);
            } catch (RuntimeException e) {
                future.completeExceptionally(e);
            }
        };
        acquisition.end().thenRunAsync(deliver, acquisition.context.callbacks());
        return future;
    }
}
