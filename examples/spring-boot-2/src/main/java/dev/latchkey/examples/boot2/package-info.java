/** The library in Spring Boot 2.7, which the starter does not support. */
@NullMarked
package dev.latchkey.examples.boot2;

import org.jspecify.annotations.NullMarked;
