package dev.latchkey.spring;

import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.LockTimeoutException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Locks a method that returns a {@code Mono} or a {@code Flux}, once for each subscription and without blocking.
 *
 * <p>It is two pieces of advice. {@link #lock} stands outside the method's transaction: it takes the locks, and frees
 * them before the subscriber hears of the end, or after it has cancelled. {@link #call} stands inside: it joins that
 * transaction, and calls the method on whichever thread has got that far. The hold travels between them in the
 * subscriber's context, where nested calls find it too. Advice between them, such as a cache, may subscribe by itself,
 * without that context and for longer than the caller listens. So {@link #call} falls back on the {@link Call}, and has
 * its own share.
 */
final class ReactiveLocking {
    private static final boolean HAS_TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.reactive.TransactionSynchronizationManager",
            ReactiveLocking.class.getClassLoader());

    private static final String CALL = Call.class.getName();

    private record Scope(Hold hold, Owner owner, Executor releases) {}

    /** What all subscriptions to one call's result share. They take turns, so the last one granted has the locks. */
    private record Call(LockedMethod method, AtomicReference<Scope> granted) {
        Scope lastGranted() {
            return Objects.requireNonNull(granted.get());
        }

        /** Goes by the bean's own method, since an interface may declare a wider type. */
        Object shaped(Flux<Object> results) {
            return method.method().getReturnType() == Mono.class ? results.singleOrEmpty() : results;
        }
    }

    private ReactiveLocking() {}

    static Object lock(MethodInvocation invocation, LockedMethod method, RunningCalls calls) {
        Call call = new Call(method, new AtomicReference<>());
        ((ProxyMethodInvocation) invocation).setUserAttribute(CALL, call);
        return call.shaped(Flux.deferContextual(context -> {
            List<String> names = method.names().evaluate(invocation.getArguments());
            Owner owner = new Owner();
            context.<Scope>getOrEmpty(Scope.class)
                    .ifPresent(outer -> outer.owner().holds().forEach(owner::add));
            Owner thread = Owner.ofThread();
            Mono<Owner> transaction = HAS_TRANSACTIONS ? ReactiveTransactions.owner() : Mono.empty();
            return transaction.defaultIfEmpty(owner).flatMapMany(ofTransaction -> {
                Hold hold = calls.begin(method, names, List.of(owner, ofTransaction, thread));
                return underLock(invocation, call, new Scope(hold, owner, calls.releases()));
            });
        }));
    }

    private static Flux<Object> underLock(MethodInvocation invocation, Call call, Scope scope) {
        Hold hold = scope.hold();
        Mono<LeaseLostException> release = Mono.fromFuture(
                        () -> hold.callersShare().release(scope.releases()), true)
                .flatMap(Mono::justOrEmpty);
        // The failure travels as a value, since Reactor logs an error that comes after a cancellation.
        Mono<Optional<Throwable>> acquire = Mono.fromFuture(
                () -> hold.acquireAsync().handle((leases, failure) -> Optional.ofNullable(failure)), true);
        return openTransactions()
                .doOnNext(open -> OlderSnapshots.checkBeforeLocking(hold, open))
                .then(acquire)
                .flatMapMany(failure -> {
                    if (failure.isPresent()) {
                        return failure.get() instanceof LockTimeoutException
                                        && call.method().skips()
                                ? Flux.empty()
                                : Flux.error(failure.get());
                    }
                    scope.owner().add(hold);
                    call.granted().set(scope);
                    return join(scope)
                            .thenMany(whileHeld(scope, () -> proceed(invocation, hold)))
                            .contextWrite(context -> context.put(Scope.class, scope));
                })
                .onErrorResume(
                        failure -> release.doOnNext(failure::addSuppressed).then(Mono.error(failure)))
                .concatWith(release.flatMap(Mono::error))
                .doFinally(signal -> releaseUnheard(hold.callersShare(), scope));
    }

    static Object call(MethodInvocation invocation) {
        Call call = (Call) Objects.requireNonNull(((ProxyMethodInvocation) invocation).getUserAttribute(CALL));
        return call.shaped(Flux.deferContextual(context -> {
            Scope scope = context.<Scope>getOrEmpty(Scope.class).orElseGet(call::lastGranted);
            return Flux.using(
                            () -> scope.hold().share().orElseThrow(CancellationException::new),
                            share -> openTransactions()
                                    .doOnNext(open -> OlderSnapshots.check(scope.hold(), open))
                                    .then(join(scope))
                                    .thenMany(whileHeld(scope, () -> proceedAsOwner(invocation, scope))),
                            share -> releaseUnheard(share, scope))
                    .contextWrite(inner -> inner.put(Scope.class, scope));
        }));
    }

    private static Publisher<?> proceedAsOwner(MethodInvocation invocation, Scope scope) {
        Owner before = scope.owner().takeOverThread();
        try {
            return proceed(invocation, scope.hold());
        } finally {
            var unused = before.takeOverThread();
        }
    }

    private static Mono<Set<OpenTransaction>> openTransactions() {
        return HAS_TRANSACTIONS ? ReactiveTransactions.open() : Mono.empty();
    }

    private static Mono<Void> join(Scope scope) {
        return HAS_TRANSACTIONS ? ReactiveTransactions.join(scope.hold(), scope.releases()) : Mono.empty();
    }

    /** A cancellation cannot stop code that is running, so the locks stay until making the work and subscribing return. */
    private static Flux<Object> whileHeld(Scope scope, Supplier<Publisher<?>> work) {
        return Flux.from((Publisher<Object>) subscriber -> {
            Optional<Hold.Share> share = scope.hold().share();
            Runnable leave = () -> share.ifPresent(mine -> releaseUnheard(mine, scope));
            try {
                Flux.<Object>defer(() -> share.isPresent() ? Flux.from(work.get()) : Flux.empty())
                        .doOnTerminate(leave)
                        .subscribe(subscriber);
            } finally {
                leave.run();
            }
        });
    }

    private static void releaseUnheard(Hold.Share share, Scope scope) {
        var unused = share.release(scope.releases());
    }

    /** Each subscription runs the rest of the advice afresh, and aspects among it look for the call on their thread. */
    private static Publisher<?> proceed(MethodInvocation invocation, Hold hold) {
        try {
            MethodInvocation again = ((ProxyMethodInvocation) invocation).invocableClone();
            return (Publisher<?>) Objects.requireNonNull(
                    CurrentLease.during(hold, () -> ExposeInvocationInterceptor.INSTANCE.invoke(again)),
                    "The method returned null.");
        } catch (Throwable failure) {
            return Flux.error(failure);
        }
    }
}
