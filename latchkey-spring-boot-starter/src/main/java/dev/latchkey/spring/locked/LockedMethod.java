package dev.latchkey.spring.locked;

import dev.latchkey.lock.Locks;
import dev.latchkey.lock.MultiLock;
import dev.latchkey.spring.transaction.Transactions;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/**
 * One method's {@code @Locked}, read and checked.
 *
 * @param maxWait empty for the application's default
 * @param skips whether a busy lock ends the call without an exception
 * @param suspendsTransaction whether it is declared to run outside its caller's transaction
 */
record LockedMethod(
        Method method,
        LockNames names,
        Optional<Duration> maxWait,
        Optional<Duration> fixedLease,
        boolean skips,
        boolean allowsOlderSnapshot,
        boolean suspendsTransaction) {
    private static final Set<String> REACTIVE =
            Set.of("reactor.core.publisher.Mono", "reactor.core.publisher.Flux", "org.reactivestreams.Publisher");

    /** Types whose work goes on after the method has returned, beside those that Spring counts as reactive. */
    private static final Set<String> ENDS_LATER = Set.of(
            Callable.class.getName(),
            Future.class.getName(),
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask");

    /** Throws if the attributes are malformed, or if such a method cannot be locked. */
    static LockedMethod read(Method method, LockedAttributes locked, ConfigurableBeanFactory beans) {
        Function<String, String> resolve = text -> Objects.requireNonNull(beans.resolveEmbeddedValue(text));
        boolean skips = locked.skips();
        try {
            LockedMethod read = new LockedMethod(
                    method,
                    new LockNames(
                            method, locked.expressions().stream().map(resolve).toList(), beans),
                    duration("waitFor", resolve.apply(locked.waitFor()))
                            .or(() -> skips ? Optional.of(Duration.ZERO) : Optional.empty()),
                    duration("fixedLease", resolve.apply(locked.fixedLease())),
                    skips,
                    locked.allowsOlderSnapshot(),
                    Transactions.areSuspendedBy(method));
            read.checkSignature();
            return read;
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(
                    "@Locked on " + ClassUtils.getQualifiedMethodName(method) + " cannot work. " + e.getMessage(), e);
        }
    }

    private static Optional<Duration> duration(String attribute, String text) {
        String value = text.strip();
        if (value.startsWith("-") || value.matches("\\+?0*[1-9]\\d*")) {
            throw new IllegalArgumentException(
                    attribute + " is \"" + value + "\". Give a time with its unit and no sign, such as 5s or 500ms.");
        }
        return value.isEmpty() ? Optional.empty() : Optional.of(DurationStyle.detectAndParse(value));
    }

    private void checkSignature() {
        Class<?> type = method.getReturnType();
        if ((method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
            throw new IllegalArgumentException("Spring cannot intercept a method that is private, static or final.");
        } else if (KotlinDetector.isSuspendingFunction(method) || (!isReactive() && !isFuture() && endsLater(type))) {
            throw new IllegalArgumentException("The lock would be freed before the work ends."
                    + " Return a CompletableFuture, a Mono or a Flux, or hold a Lease yourself.");
        } else if (skips && type.isPrimitive() && type != void.class && type != boolean.class) {
            throw new IllegalArgumentException("A skipped call has no " + type + " to return. Return an Optional.");
        }
    }

    private static boolean endsLater(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null
                || ENDS_LATER.stream()
                        .filter(name -> ClassUtils.isPresent(name, loader))
                        .anyMatch(name ->
                                ClassUtils.resolveClassName(name, loader).isAssignableFrom(type));
    }

    static boolean isReactive(Method method) {
        return REACTIVE.contains(method.getReturnType().getName());
    }

    boolean isReactive() {
        return isReactive(method);
    }

    boolean isFuture() {
        return method.getReturnType() == CompletableFuture.class || method.getReturnType() == CompletionStage.class;
    }

    MultiLock lock(Locks locks, Collection<String> wanted) {
        MultiLock lock = locks.lockAll(wanted);
        return fixedLease.map(lock::withFixedLease).orElse(lock);
    }

    /** Returns the result of a call that was skipped. */
    @SuppressWarnings("FutureReturnValueIgnored") // The proxy hands it to the caller as a future.
    @Nullable
    Object skippedResult() {
        Class<?> type = method.getReturnType();
        if (isFuture()) {
            return CompletableFuture.completedFuture(null);
        } else if (type == Optional.class) {
            return Optional.empty();
        }
        return (type == boolean.class || type == Boolean.class) ? Boolean.FALSE : null;
    }
}
