package dev.latchkey.spring;

import dev.latchkey.LatchkeyException;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockTimeoutException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Runs a {@link Locked} method under its {@link Hold}. A method that returns a future also waits on its caller's thread,
 * so that it keeps that thread's transaction and security context.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome reaches the future that the proxy hands to the caller.
final class LockedInterceptor implements MethodInterceptor {
    private static final boolean HAS_TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            LockedInterceptor.class.getClassLoader());

    private final LockedMethods methods;
    private final SingletonSupplier<RunningCalls> calls;

    LockedInterceptor(LockedMethods methods, Supplier<RunningCalls> calls) {
        this.methods = methods;
        this.calls = SingletonSupplier.of(calls);
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LockedMethod method = methods.of(invocation);
        if (method.isReactive()) {
            return ReactiveLocking.lock(invocation, method, calls.obtain());
        }
        Hold hold;
        try {
            hold = acquire(method, invocation);
        } catch (RuntimeException e) {
            if (e instanceof LockTimeoutException && method.skips()) {
                return method.nothing();
            } else if (method.isFuture()) {
                return CompletableFuture.failedFuture(e);
            }
            throw e;
        }
        Object result;
        try {
            result = releasingOnFailure(hold, () -> run(hold, invocation));
        } catch (LeaseLostException e) { // The method's transaction has refused to commit.
            if (method.isFuture()) {
                return CompletableFuture.failedFuture(e);
            }
            throw e;
        }
        if (result instanceof CompletionStage<?> work
                && method.method().getReturnType().isAssignableFrom(CompletableFuture.class)) {
            return releasingAfter(copyOf(work), hold);
        }
        Optional<LeaseLostException> loss = hold.callersShare().release();
        if (loss.isPresent()) {
            throw loss.get();
        }
        return result;
    }

    private Hold acquire(LockedMethod method, MethodInvocation invocation) throws Throwable {
        List<String> names = method.names().evaluate(invocation.getArguments());
        Hold hold = calls.obtain().begin(method, names, List.of(Owner.ofThread()));
        try {
            var unused = releasingOnFailure(hold, () -> {
                OlderSnapshots.checkBeforeLocking(hold, OlderSnapshots.onThread());
                hold.acquire();
                return null;
            });
            return hold;
        } catch (InterruptedException e) {
            if (!method.isFuture()
                    && ReflectionUtils.declaresException(invocation.getMethod(), InterruptedException.class)) {
                throw e;
            }
            Thread.currentThread().interrupt();
            throw new LatchkeyException("Interrupted while waiting for " + names + ", so the method did not run.", e);
        }
    }

    private static @Nullable Object run(Hold hold, MethodInvocation invocation) throws Throwable {
        if (HAS_TRANSACTIONS) {
            ThreadTransactions.join(hold);
        }
        Owner owner = Owner.ofThread();
        owner.add(hold);
        try {
            return CurrentLease.during(hold, invocation::proceed);
        } finally {
            owner.remove(hold);
        }
    }

    private static @Nullable Object releasingOnFailure(Hold hold, Step step) throws Throwable {
        try {
            return step.run();
        } catch (Throwable failure) {
            hold.callersShare().release().ifPresent(failure::addSuppressed);
            throw failure;
        }
    }

    /** A stage need not say whether it is done, and a dependent one wraps the exception that its callers will see. */
    private static CompletableFuture<Object> copyOf(CompletionStage<?> work) {
        CompletableFuture<Object> copy = new CompletableFuture<>();
        work.whenComplete((value, failure) -> {
            if (failure == null) {
                copy.complete(value);
            } else {
                copy.completeExceptionally(
                        failure instanceof CompletionException && failure.getCause() != null
                                ? failure.getCause()
                                : failure);
            }
        });
        return copy;
    }

    /** Cancelling the result does not reach the work: a cancelled future's task runs on, and would do so unlocked. */
    private CompletableFuture<Object> releasingAfter(CompletableFuture<?> work, Hold hold) {
        CompletableFuture<Object> result = new CompletableFuture<>();
        Executor executor = work.isDone() ? Runnable::run : calls.obtain().releases();
        work.whenComplete((value, failure) -> hold.callersShare()
                .release(executor)
                .whenComplete((loss, fault) -> {
                    Throwable afterwards = fault != null ? fault : loss.orElse(null);
                    if (failure != null) {
                        Optional.ofNullable(afterwards).ifPresent(failure::addSuppressed);
                        result.completeExceptionally(failure);
                    } else if (afterwards != null) {
                        result.completeExceptionally(afterwards);
                    } else {
                        result.complete(value);
                    }
                }));
        return result;
    }
}
