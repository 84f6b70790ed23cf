package dev.latchkey.internal.lock;

import dev.latchkey.lock.LockTimeoutException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A wait in progress, for one lock or several, and the ways for a caller to see it through. Each way abandons the wait if
 * it leaves early, so that nothing is held for nobody.
 *
 * @param <L> the kind of lease
 */
interface Pursuit<L> {
    /** A lease, or else what to throw for a wait of so many nanoseconds that ran out. */
    record Result<L>(Optional<L> lease, @Nullable LongFunction<LockTimeoutException> timeout) {
        static <L> Result<L> of(L lease) {
            return new Result<>(Optional.of(lease), null);
        }

        static <L> Result<L> timedOut(LongFunction<LockTimeoutException> timeout) {
            return new Result<>(Optional.empty(), timeout);
        }
    }

    LockClient client();

    long waitNanos();

    /** Completes normally, on any of the client's threads, when the wait has ended. */
    CompletableFuture<?> end();

    /** Completes no later than {@link #end}, and sooner if that is about to come. */
    CompletableFuture<?> nearEnd();

    /** Returns the result or throws the failure. It is called once, after the end, where users' code may run. */
    Result<L> result();

    /** Withdraws the wait, and frees whatever it has gained. */
    void abandon();

    default Pursuit<L> awaitEnd() throws InterruptedException {
        try {
            nearEnd().get();
            client().spinner.spinFor(end());
            end().get();
            return this;
        } catch (InterruptedException e) {
            abandon();
            throw e;
        } catch (ExecutionException e) {
            throw new AssertionError("A wait always ends with a value.", e);
        }
    }

    default Pursuit<L> awaitEndUninterruptibly() {
        nearEnd().join();
        client().spinner.join(end());
        return this;
    }

    default Optional<L> leaseIfAny() {
        return result().lease();
    }

    default L lease() {
        Result<L> result = result();
        return result.lease()
                .orElseThrow(() -> Objects.requireNonNull(result.timeout()).apply(waitNanos()));
    }

    /** Whoever completes the future first decides: if it is not this pursuit, nobody has the lease. */
    @SuppressWarnings("FutureReturnValueIgnored") // Both callbacks report through the returned future.
    static <T> CompletableFuture<T> toFuture(Pursuit<? extends T> pursuit) {
        CompletableFuture<T> future = new CompletableFuture<>();
        AtomicReference<T> delivered = new AtomicReference<>();
        future.whenComplete((lease, error) -> {
            if (lease == null || !lease.equals(delivered.get())) {
                pursuit.abandon();
            }
        });
        Runnable deliver = () -> {
            try {
                T lease = pursuit.lease();
                delivered.set(lease);
                future.complete(lease);
            } catch (RuntimeException e) {
                future.completeExceptionally(e);
            }
        };
        pursuit.end().thenRunAsync(deliver, pursuit.client().callbacks);
        return future;
    }
}
