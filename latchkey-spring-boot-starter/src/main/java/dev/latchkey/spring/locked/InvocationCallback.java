package dev.latchkey.spring.locked;

import org.jspecify.annotations.Nullable;

/** A part of an intercepted call. It may throw whatever the intercepted method throws. */
interface InvocationCallback {
    @Nullable
    Object run() throws Throwable;
}
