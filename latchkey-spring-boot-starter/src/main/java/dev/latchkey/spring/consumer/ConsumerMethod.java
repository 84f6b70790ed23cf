package dev.latchkey.spring.consumer;

import dev.latchkey.Latchkey;
import dev.latchkey.spring.annotation.AnnotationReader;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLimits;
import dev.latchkey.stock.Subscription;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** One method with {@code @SaleConsumer}, read and checked. */
record ConsumerMethod(String sale, String group, Object bean, Method method, Class<?> events) {
    /** Finds them all. It also creates a lazy bean that has one. */
    static List<ConsumerMethod> allIn(
            ConfigurableListableBeanFactory beans, AnnotationReader<ConsumerAttributes> annotations) {
        Map<List<String>, ConsumerMethod> found = new LinkedHashMap<>();
        for (String name : beans.getBeanNamesForType(Object.class, false, false)) {
            Class<?> type = AutoProxyUtils.determineTargetClass(beans, name);
            if (type == null) {
                continue;
            }
            annotations.methodsOf(type).forEach((method, annotation) -> {
                ConsumerMethod consumer = read(beans, beans.getBean(name), method, annotation);
                ConsumerMethod twin = found.put(List.of(consumer.sale, consumer.group), consumer);
                if (twin != null) {
                    throw new IllegalStateException(twin + " and " + consumer + " are both group '" + consumer.group
                            + "' of sale '" + consumer.sale + "', so each would miss events. Give each its own group.");
                }
            });
        }
        return List.copyOf(found.values());
    }

    private static ConsumerMethod read(
            ConfigurableBeanFactory beans, Object bean, Method method, ConsumerAttributes annotation) {
        if (method.getParameterCount() != 1
                || !SaleEvent.class.isAssignableFrom(method.getParameterTypes()[0])
                || method.getReturnType() != void.class
                || AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), Async.class)) {
            throw new IllegalStateException("@SaleConsumer on " + ClassUtils.getQualifiedMethodName(method)
                    + " cannot work. The method must take one SaleEvent, return void and not be @Async,"
                    + " since an event counts as handled when it returns.");
        }
        Method callable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(callable);
        return new ConsumerMethod(
                name(beans, "sale", annotation.sale(), method),
                name(beans, "group", annotation.group(), method),
                bean,
                callable,
                method.getParameterTypes()[0]);
    }

    /** Checks the name now, because the consumer may first subscribe long after start-up. */
    private static String name(ConfigurableBeanFactory beans, String attribute, String text, Method method) {
        return StockLimits.checkId(
                "The " + attribute + " of @SaleConsumer on " + ClassUtils.getQualifiedMethodName(method),
                Objects.requireNonNull(beans.resolveEmbeddedValue(text)));
    }

    Subscription subscribe(Latchkey latchkey) {
        return latchkey.sale(sale).consume(group, event -> {
            if (events.isInstance(event)) {
                ReflectionUtils.invokeMethod(method, bean, event);
            }
        });
    }

    @Override
    public String toString() {
        return ClassUtils.getQualifiedMethodName(method);
    }
}
