package dev.latchkey.server.locks;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Hands this process's signals to a listener, by name, until closed. Java's only way to tell signals apart is {@code
 * sun.misc.Signal}, which every JDK exports but the compiler warns of, hence the reflection.
 */
final class Signals implements AutoCloseable {
    private final Map<Object, Object> formerHandlers = new HashMap<>();
    private final Method handle;

    Signals(List<String> names, Consumer<String> listener) throws ReflectiveOperationException {
        Class<?> signalType = Class.forName("sun.misc.Signal");
        Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
        handle = signalType.getMethod("handle", signalType, handlerType);
        MethodHandle accept = MethodHandles.publicLookup()
                .findVirtual(Consumer.class, "accept", MethodType.methodType(void.class, Object.class));
        for (String name : names) {
            Consumer<Object> named = signal -> listener.accept(name);
            Object handler = MethodHandleProxies.asInterfaceInstance(handlerType, accept.bindTo(named));
            Object signal = signalType.getConstructor(String.class).newInstance(name);
            formerHandlers.put(signal, handle.invoke(null, signal, handler));
        }
    }

    @Override
    public void close() throws ReflectiveOperationException {
        for (Map.Entry<Object, Object> former : formerHandlers.entrySet()) {
            handle.invoke(null, former.getKey(), former.getValue());
        }
    }
}
