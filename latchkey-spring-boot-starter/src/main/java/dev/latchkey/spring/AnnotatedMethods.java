package dev.latchkey.spring;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Map;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;

/** Finds the methods of an application's class that carry an annotation, or inherit it. */
final class AnnotatedMethods {
    private AnnotatedMethods() {}

    static <A extends Annotation> Map<Method, A> of(Class<?> type, Class<A> annotation) {
        if (!AnnotationUtils.isCandidateClass(type, annotation)
                || type.getName().startsWith("org.springframework.")) {
            return Map.of();
        }
        MethodIntrospector.MetadataLookup<A> lookup =
                method -> AnnotatedElementUtils.findMergedAnnotation(method, annotation);
        return MethodIntrospector.selectMethods(type, lookup);
    }
}
