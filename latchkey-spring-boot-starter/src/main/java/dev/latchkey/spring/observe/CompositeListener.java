package dev.latchkey.spring.observe;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.ReflectionUtils;

/**
 * Combines the listener beans into the one that a builder takes, so that an application's own does not replace the
 * metrics.
 */
public final class CompositeListener {
    private static final Logger LOG = LoggerFactory.getLogger(CompositeListener.class);

    private CompositeListener() {}

    /** All methods of the type must return nothing. */
    public static <L> Optional<L> asOne(Class<L> type, ObjectProvider<L> beans) {
        List<L> listeners = beans.orderedStream().toList();
        if (listeners.size() <= 1) {
            return listeners.stream().findAny();
        }
        Object all = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            if (ReflectionUtils.isObjectMethod(method)) {
                return method.invoke(listeners, args);
            }
            for (L listener : listeners) {
                try {
                    method.invoke(listener, args);
                } catch (InvocationTargetException e) {
                    LOG.warn("A listener threw an exception.", e.getCause());
                }
            }
            return null;
        });
        return Optional.of(type.cast(all));
    }
}
