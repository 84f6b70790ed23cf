package dev.latchkey.spring;

import org.jspecify.annotations.Nullable;

/** A part of an intercepted call, which may throw whatever the method does. */
interface Step {
    @Nullable
    Object run() throws Throwable;
}
