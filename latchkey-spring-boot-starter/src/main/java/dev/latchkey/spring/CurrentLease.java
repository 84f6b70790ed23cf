package dev.latchkey.spring;

import dev.latchkey.lock.Lease;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link Locked} method its lease, for a fenced resource. It works on the method's thread until the method
 * returns, so take the lease first and pass it to work that runs later. Do not close it.
 */
public final class CurrentLease {
    private static final ThreadLocal<Hold> INNERMOST = new ThreadLocal<>();

    private CurrentLease() {}

    /**
     * Returns the lease of the innermost locked method.
     *
     * @throws IllegalStateException if there is no such method, or it has several locks
     */
    public static Lease get() {
        List<String> names = innermost().names();
        if (names.size() > 1) {
            throw new IllegalStateException(
                    "This method holds " + names.size() + " locks. Call CurrentLease.of(name).");
        }
        return of(names.get(0));
    }

    /**
     * Returns the lease on one of the innermost locked method's locks.
     *
     * @throws IllegalStateException if there is no such method
     * @throws IllegalArgumentException if the name is not one of its locks
     */
    public static Lease of(String name) {
        return innermost().lease(name);
    }

    static Hold innermost() {
        Hold hold = INNERMOST.get();
        if (hold == null) {
            throw new IllegalStateException("No @Locked method is running on this thread. Call the method from another"
                    + " bean, not through this, and take the lease before passing work to another thread.");
        }
        return hold;
    }

    static @Nullable Object during(Hold hold, Step step) throws Throwable {
        Hold outer = INNERMOST.get();
        INNERMOST.set(hold);
        try {
            return step.run();
        } finally {
            INNERMOST.set(outer);
        }
    }
}
