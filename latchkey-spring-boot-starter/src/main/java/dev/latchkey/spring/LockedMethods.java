package dev.latchkey.spring;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;

/** Knows the {@link Locked} methods, and checks each bean's as it is created, so that a mistake fails start-up. */
final class LockedMethods implements BeanPostProcessor {
    private final Map<MethodClassKey, LockedMethod> known = new ConcurrentHashMap<>();
    private final Map<Class<?>, Boolean> locksByClass = new ConcurrentHashMap<>();
    private final Set<Class<?>> checkedBehindInterfaces = ConcurrentHashMap.newKeySet();
    private final ConfigurableListableBeanFactory beans;

    LockedMethods(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (locksByClass.computeIfAbsent(AopUtils.getTargetClass(bean), this::check)) {
            // So that the bean, and those that use it, can still lock while they are being destroyed.
            beans.registerDependentBean(RunningCalls.BEAN, name);
        }
        return bean;
    }

    /** Only now is the kind of proxy known, and only here does a {@code FactoryBean}'s product come by. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Class<?> type = AopUtils.getTargetClass(bean);
        if (locksByClass.computeIfAbsent(type, this::check)
                && AopUtils.isJdkDynamicProxy(bean)
                && !checkedBehindInterfaces.contains(type)) {
            SelfCalls.refuse(type, /* proxyIsSubclass= */ false, this::names);
            checkedBehindInterfaces.add(type);
        }
        return bean;
    }

    private LockNames names(Method method) {
        return LockedMethod.read(method, beans).names();
    }

    /** Returns whether the class has a locked method. */
    private boolean check(Class<?> type) {
        Set<Method> methods = AnnotatedMethods.of(type, Locked.class).keySet();
        methods.forEach(method -> LockedMethod.read(method, beans));
        if (!methods.isEmpty()) {
            SelfCalls.refuse(type, /* proxyIsSubclass= */ true, this::names);
        }
        return !methods.isEmpty();
    }

    LockedMethod of(MethodInvocation invocation) {
        Object target = invocation.getThis();
        Class<?> type = target == null ? null : AopUtils.getTargetClass(target);
        return known.computeIfAbsent(
                new MethodClassKey(invocation.getMethod(), type),
                key -> LockedMethod.read(AopUtils.getMostSpecificMethod(invocation.getMethod(), type), beans));
    }
}
