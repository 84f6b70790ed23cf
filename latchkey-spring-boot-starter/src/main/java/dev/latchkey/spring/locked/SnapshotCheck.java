package dev.latchkey.spring.locked;

import dev.latchkey.spring.transaction.OpenTransaction;
import java.util.List;
import java.util.Set;
import org.springframework.util.ClassUtils;

/**
 * Refuses to run a {@code @Locked} method in a transaction whose snapshot may be older than its lock. Such a method
 * would not see what the previous holder wrote.
 *
 * <p>A database does not say whether a transaction has taken its snapshot yet, so one that has begun counts as having
 * it. The check comes before the wait for the lock. For a method that suspends its caller's transaction it comes inside
 * the transaction advice instead, where only the transactions of other managers are still open.
 */
final class SnapshotCheck {
    private SnapshotCheck() {}

    static void checkBeforeLocking(LockedCall call, Set<OpenTransaction> open) {
        call.takenInside(open);
        if (!call.method().suspendsTransaction()) {
            check(call, open);
        }
    }

    static void check(LockedCall call, Set<OpenTransaction> open) {
        if (call.method().allowsOlderSnapshot()) {
            return;
        }
        for (OpenTransaction transaction : open) {
            List<String> late = call.names().stream()
                    .filter(name -> call.isTakenInside(transaction, name))
                    .toList();
            if (!late.isEmpty()) {
                transaction.snapshot().ifPresent(snapshot -> {
                    throw refusal(call, late, snapshot);
                });
            }
        }
    }

    private static IllegalStateException refusal(LockedCall call, List<String> names, String snapshot) {
        return new IllegalStateException(
                ClassUtils.getQualifiedMethodName(call.method().method())
                        + " did not run, because its transaction on " + snapshot + " began before the lock on " + names
                        + " was taken. It could read from an older snapshot and miss what the previous holder wrote."
                        + " Take the lock first, with @Locked on the outermost @Transactional method"
                        + " and an order above 1000, if any, on @EnableTransactionManagement;"
                        + " or run that transaction at READ COMMITTED, with @Transactional(isolation = READ_COMMITTED);"
                        + " or give this method its own, with @Transactional(propagation = REQUIRES_NEW)."
                        + " If the lock guards nothing in that database, or the method reads it only with FOR UPDATE,"
                        + " set @Locked(allowOlderSnapshot = true).");
    }
}
