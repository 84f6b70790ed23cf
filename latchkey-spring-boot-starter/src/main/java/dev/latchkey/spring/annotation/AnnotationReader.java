package dev.latchkey.spring.annotation;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.aop.Pointcut;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;

/**
 * Finds the methods that carry one annotation, or inherit it, and reads its attributes into a record. The code behind
 * an annotation works with that record, so it need not import the API package, which imports it.
 */
public final class AnnotationReader<T> {
    private final Class<? extends Annotation> annotation;
    private final Function<Method, Optional<T>> read;

    public <A extends Annotation> AnnotationReader(Class<A> annotation, Function<A, T> attributes) {
        this.annotation = annotation;
        this.read = method -> Optional.ofNullable(AnnotatedElementUtils.findMergedAnnotation(method, annotation))
                .map(attributes);
    }

    public Optional<T> read(Method method) {
        return read.apply(method);
    }

    /** Skips Spring's own classes, which never have the annotation. */
    public Map<Method, T> methodsOf(Class<?> type) {
        if (!AnnotationUtils.isCandidateClass(type, annotation)
                || type.getName().startsWith("org.springframework.")) {
            return Map.of();
        }
        MethodIntrospector.MetadataLookup<T> lookup = method -> read(method).orElse(null);
        return MethodIntrospector.selectMethods(type, lookup);
    }

    public Pointcut pointcut() {
        return new AnnotationMatchingPointcut(null, annotation, /* checkInherited= */ true);
    }
}
