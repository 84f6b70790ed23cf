/**
 * Finds the application's annotated methods for {@code locked} and {@code consumer}. Not API. Start at
 * {@code AnnotationReader}.
 */
@NullMarked
package dev.latchkey.spring.annotation;

import org.jspecify.annotations.NullMarked;
