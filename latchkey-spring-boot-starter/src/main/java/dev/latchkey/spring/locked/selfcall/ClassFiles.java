package dev.latchkey.spring.locked.selfcall;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/** Finds the methods and the bytecode of a bean's class, of its supertypes outside the JDK, and of their packages. */
final class ClassFiles {
    private static final Logger LOG = LoggerFactory.getLogger(ClassFiles.class);

    private final Class<?> bean;
    private final Set<String> packages;
    private final Map<Class<?>, Map<String, MethodBody>> bodies = new HashMap<>();
    private final Map<Class<?>, Map<String, Executable>> members = new HashMap<>();

    ClassFiles(Class<?> bean) {
        this.bean = bean;
        this.packages = hierarchy(bean).map(Class::getPackageName).collect(Collectors.toSet());
    }

    /** Returns the type and its supertypes outside the JDK. */
    private static Stream<Class<?>> hierarchy(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return type.getName().startsWith("java.")
                ? Stream.of()
                : Stream.concat(Stream.of(type), parents.flatMap(ClassFiles::hierarchy))
                        .distinct();
    }

    /** Returns the methods that the source declares and that an instance has, without those that are overridden. */
    static List<Method> methodsOf(Class<?> type) {
        return hierarchy(type)
                .flatMap(each -> Stream.of(each.getDeclaredMethods()))
                .filter(method -> !method.isSynthetic()
                        && !Modifier.isStatic(method.getModifiers())
                        && AopUtils.getMostSpecificMethod(method, type).equals(method))
                .toList();
    }

    /** Takes a name with slashes, and finds nothing outside the packages. */
    Optional<Class<?>> load(String internalName) {
        String name = Type.getObjectType(internalName).getClassName();
        return packages.contains(ClassUtils.getPackageName(name)) && ClassUtils.isPresent(name, bean.getClassLoader())
                ? Optional.of(ClassUtils.resolveClassName(name, bean.getClassLoader()))
                : Optional.empty();
    }

    /** Finds what a call on an instance of the type runs: its own method, a superclass's, or a default method. */
    Optional<Executable> resolve(Class<?> type, String signature) {
        return Optional.ofNullable(
                members.computeIfAbsent(type, ClassFiles::membersOf).get(signature));
    }

    private static Map<String, Executable> membersOf(Class<?> type) {
        List<Executable> candidates = new ArrayList<>(List.of(type.getDeclaredConstructors()));
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            candidates.addAll(List.of(each.getDeclaredMethods()));
        }
        candidates.addAll(List.of(type.getMethods()));
        return candidates.stream()
                .collect(Collectors.toMap(ClassFiles::signature, code -> code, (first, later) -> first));
    }

    private static String signature(Executable code) {
        return code instanceof Method method
                ? method.getName() + Type.getMethodDescriptor(method)
                : "<init>" + Type.getConstructorDescriptor((Constructor<?>) code);
    }

    Optional<MethodBody> body(Executable code) {
        Class<?> type = code.getDeclaringClass();
        // The class of a lambda has no file, and only passes calls on.
        return packages.contains(type.getPackageName()) && !type.isSynthetic()
                ? Optional.ofNullable(bodies.computeIfAbsent(type, this::read).get(signature(code)))
                : Optional.empty();
    }

    /**
     * A class that is generated, encrypted or in a native image has no file. The user cannot change that, so it only
     * warns.
     */
    private Map<String, MethodBody> read(Class<?> type) {
        try {
            return MethodBody.allOf(type);
        } catch (RuntimeException e) {
            warnOfUnreadable(type.getName(), e);
            return Map.of();
        }
    }

    static void warnOfUnreadable(String what, Throwable cause) {
        LOG.warn(
                "Cannot read the bytecode of {} ({}). Make sure that it calls no @Locked method through this,"
                        + " which would take no lock.",
                what,
                cause.toString());
    }
}
