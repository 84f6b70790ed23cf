package dev.latchkey.spring.locked;

import dev.latchkey.spring.transaction.Transactions;
import java.lang.reflect.Method;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcher;

/** The advisors of {@code @Locked} methods: one outside Spring's transaction advisor, and two inside it. */
public final class LockedAdvisors {
    /** Inside method security, so that a refused caller takes no lock, and outside transactions and caches. */
    private static final int ORDER = 1_000;

    private LockedAdvisors() {}

    /** Takes and frees the locks. */
    public static Advisor locking(Pointcut locked, LockedMethods methods, Supplier<RunningCalls> calls) {
        var advisor = new DefaultPointcutAdvisor(locked, new LockedInterceptor(methods, calls));
        advisor.setOrder(ORDER);
        return advisor;
    }

    /** Invokes a method that returns a {@code Mono} or a {@code Flux}, once its transaction has begun. */
    public static Advisor reactive(Pointcut locked) {
        return insideTransaction(
                locked, LockedMethod::isReactive, invocation -> ReactiveLocking.insideTransaction(invocation));
    }

    /** Runs the {@link SnapshotCheck} of a blocking method that suspends its caller's transaction. */
    public static Advisor snapshotCheck(Pointcut locked) {
        return insideTransaction(
                locked,
                method -> !LockedMethod.isReactive(method) && Transactions.areSuspendedBy(method),
                invocation -> {
                    SnapshotCheck.check(CurrentCall.get(), Transactions.onThread());
                    return invocation.proceed();
                });
    }

    /**
     * It ties with the transaction advisor at the lowest precedence, and is inside it because its bean is defined
     * later.
     */
    private static Advisor insideTransaction(Pointcut locked, Predicate<Method> applies, MethodInterceptor advice) {
        Pointcut methods = new ComposablePointcut(locked).intersection(new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return applies.test(AopUtils.getMostSpecificMethod(method, type));
            }
        });
        return new DefaultPointcutAdvisor(methods, advice);
    }
}
