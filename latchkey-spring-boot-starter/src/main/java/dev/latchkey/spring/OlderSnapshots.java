package dev.latchkey.spring;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.util.ClassUtils;

/**
 * Refuses to run a {@link Locked} method in a transaction whose snapshot may be older than its lock. Such a method would
 * not see what the previous holder wrote.
 *
 * <p>A database does not say whether a transaction has taken its snapshot yet, so one that has begun counts as having
 * it. The check comes before the wait for the lock. For a method that suspends its caller's transaction it comes inside
 * the transaction advice instead, where only the transactions of other managers are still open.
 */
final class OlderSnapshots {
    private static final ClassLoader LOADER = OlderSnapshots.class.getClassLoader();
    private static final boolean HAS_TRANSACTIONS =
            ClassUtils.isPresent("org.springframework.transaction.TransactionDefinition", LOADER);
    private static final boolean HAS_JDBC =
            HAS_TRANSACTIONS && ClassUtils.isPresent("org.springframework.jdbc.datasource.ConnectionHolder", LOADER);

    private OlderSnapshots() {}

    /** Returns the transactions that are open on this thread. */
    static Set<OpenTransaction> onThread() {
        return HAS_JDBC ? JdbcTransaction.onThread() : Set.of();
    }

    static boolean suspendsTransaction(Method method) {
        if (!HAS_TRANSACTIONS) {
            return false;
        }
        var declared = new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(method, method.getDeclaringClass());
        return declared != null
                && (declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                        || declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }

    static void checkBeforeLocking(Hold hold, Set<OpenTransaction> open) {
        hold.takenInside(open);
        if (!hold.method().suspendsTransaction()) {
            check(hold, open);
        }
    }

    static void check(Hold hold, Set<OpenTransaction> open) {
        if (hold.method().allowsOlderSnapshot()) {
            return;
        }
        for (OpenTransaction transaction : open) {
            List<String> late = hold.names().stream()
                    .filter(name -> hold.isTakenInside(transaction, name))
                    .toList();
            if (!late.isEmpty()) {
                transaction.snapshot().ifPresent(snapshot -> {
                    throw refusal(hold, late, snapshot);
                });
            }
        }
    }

    private static IllegalStateException refusal(Hold hold, List<String> names, String snapshot) {
        return new IllegalStateException(
                ClassUtils.getQualifiedMethodName(hold.method().method())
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
