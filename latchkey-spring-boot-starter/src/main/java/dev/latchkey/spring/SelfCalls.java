package dev.latchkey.spring;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ClassUtils;

/**
 * Fails start-up if a bean calls one of its {@link Locked} methods through {@code this}, which passes by the proxy.
 *
 * <p>It makes a {@link Trace} from each place where the bean's code can be entered. A call that the trace finds is fine
 * only if each of its locks has the same {@link Spelling} as a lock of that entry.
 */
final class SelfCalls {
    /** Spring calls these on the bean itself, whatever their modifiers. */
    private static final Set<String> CALLBACKS = Set.of("PostConstruct", "PreDestroy", "Autowired", "Inject");

    private final Class<?> type;
    private final Function<Method, LockNames> names;
    private final ClassFiles files;
    private final Trace.Findings findings = new Trace.Findings();
    private final Set<Executable> reached = new HashSet<>();
    private final Set<String> faults = new TreeSet<>();

    private SelfCalls(Class<?> type, Function<Method, LockNames> names) {
        this.type = type;
        this.names = names;
        this.files = new ClassFiles(type);
    }

    /** A proxy that is a subclass runs a final method itself, so that {@code this} there is the proxy. */
    static void refuse(Class<?> type, boolean proxyIsSubclass, Function<Method, LockNames> names) {
        if (Proxy.isProxyClass(type)) {
            return;
        }
        Set<String> faults = new SelfCalls(ClassUtils.getUserClass(type), names).find(proxyIsSubclass);
        if (!faults.isEmpty()) {
            throw new IllegalStateException("A call through this passes by Spring's proxy, so @Locked takes no lock. "
                    + String.join(" ", faults)
                    + " Move the locked method to another bean, or call it on the bean's own proxy, injected with @Lazy."
                    + " Or give the caller the same @Locked, and pass on the arguments that name the lock unchanged.");
        }
    }

    private Set<String> find(boolean proxyIsSubclass) {
        Stream.of(type.getDeclaredConstructors()).forEach(this::enter);
        List<Method> helpers = new ArrayList<>();
        for (Method method : ClassFiles.methodsOf(type)) {
            boolean callback = Stream.of(method.getDeclaredAnnotations())
                    .anyMatch(note -> CALLBACKS.contains(note.annotationType().getSimpleName()));
            if (!callback && Modifier.isPrivate(method.getModifiers())) {
                helpers.add(method);
            } else if (callback || !(proxyIsSubclass && Modifier.isFinal(method.getModifiers()))) {
                enter(method);
            } else {
                reached.addAll(trace(method).reached());
            }
        }
        // What no code calls may be an init or destroy method, which is called by reflection.
        helpers.stream()
                .filter(helper -> helper.getParameterCount() == 0 && !reached.contains(helper))
                .toList()
                .forEach(this::enter);
        return faults;
    }

    private Trace trace(Executable entry) {
        Trace trace = new Trace(type, files, findings);
        try {
            trace.from(entry, parameters(entry));
        } catch (RuntimeException | LinkageError e) {
            ClassFiles.warnOfUnreadable(nameOf(entry), e);
        }
        return trace;
    }

    private void enter(Executable entry) {
        Trace trace = trace(entry);
        reached.addAll(trace.reached());
        Set<String> held = entry instanceof Method method && isLocked(method)
                ? names.apply(method).held(parameters(entry))
                : Set.of();
        for (Trace.LockedCall call : trace.lockedCalls()) {
            if (!held.containsAll(names.apply(call.target()).spellings(call.arguments()))) {
                boolean direct = call.place().equals(entry) || call.place().isSynthetic();
                faults.add(nameOf(entry) + " calls " + nameOf(call.target())
                        + (direct ? "" : " in " + nameOf(call.place()))
                        + (held.isEmpty() ? "." : ", and its own lock may be another."));
            }
        }
    }

    private static List<Value> parameters(Executable entry) {
        return IntStream.range(0, entry.getParameterCount())
                .mapToObj(i -> Value.spelled(Spelling.parameter(i)))
                .toList();
    }

    /** A compiler may copy the annotation to a bridge, or to a static method that holds a default method's body. */
    static boolean isLocked(Method method) {
        return !method.isSynthetic()
                && !Modifier.isStatic(method.getModifiers())
                && AnnotatedElementUtils.hasAnnotation(method, Locked.class);
    }

    private static String nameOf(Executable code) {
        return code instanceof Method method
                ? ClassUtils.getQualifiedMethodName(method)
                : "new " + code.getDeclaringClass().getName();
    }
}
