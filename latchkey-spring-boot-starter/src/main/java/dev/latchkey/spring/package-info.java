/** Latchkey in Spring Boot: a client from the application's Redis settings, locks by annotation, metrics and health. */
@NullMarked
package dev.latchkey.spring;

import org.jspecify.annotations.NullMarked;
