package dev.latchkey.spring.locked;

import dev.latchkey.lock.Lease;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps track of the innermost {@code @Locked} method that is running on each thread. */
public final class CurrentCall {
    private static final ThreadLocal<LockedCall> INNERMOST = new ThreadLocal<>();

    private CurrentCall() {}

    public static List<String> names() {
        return get().names();
    }

    public static Lease lease(String name) {
        return get().lease(name);
    }

    static LockedCall get() {
        LockedCall call = INNERMOST.get();
        if (call == null) {
            throw new IllegalStateException("No @Locked method is running on this thread. Call the method from another"
                    + " bean, not through this, and take the lease before passing work to another thread.");
        }
        return call;
    }

    static @Nullable Object during(LockedCall call, InvocationCallback callback) throws Throwable {
        LockedCall outer = INNERMOST.get();
        INNERMOST.set(call);
        try {
            return callback.run();
        } finally {
            INNERMOST.set(outer);
        }
    }
}
