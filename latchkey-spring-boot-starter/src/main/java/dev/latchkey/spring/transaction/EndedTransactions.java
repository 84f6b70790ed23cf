package dev.latchkey.spring.transaction;

import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Knows the connections whose transaction has committed or rolled back. While the callbacks that follow run, such as a
 * {@code @TransactionalEventListener}, Spring still shows that transaction as active.
 */
public final class EndedTransactions implements TransactionExecutionListener {
    /** The keys are weak, since a listener that throws keeps the later ones from hearing of the end. */
    private static final ThreadLocal<Map<TransactionExecution, List<Object>>> BOUND_BEFORE =
            ThreadLocal.withInitial(WeakHashMap::new);

    private static final ThreadLocal<Map<TransactionExecution, List<Object>>> ENDED =
            ThreadLocal.withInitial(WeakHashMap::new);

    /**
     * Tells whether a resource of this thread, such as a connection holder, belongs to a transaction that has ended.
     */
    public static boolean contains(Object resource) {
        return ENDED.get().values().stream().anyMatch(resources -> resources.contains(resource));
    }

    private static List<Object> bound() {
        return List.copyOf(TransactionSynchronizationManager.getResourceMap().values());
    }

    @Override
    public void beforeBegin(TransactionExecution transaction) {
        BOUND_BEFORE.get().put(transaction, bound());
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        List<Object> others = BOUND_BEFORE.get().remove(transaction);
        if (others != null) {
            ENDED.get()
                    .put(
                            transaction,
                            bound().stream()
                                    .filter(resource -> !others.contains(resource))
                                    .toList());
        }
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        beforeCommit(transaction);
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        BOUND_BEFORE.get().remove(transaction);
        ENDED.get().remove(transaction);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        afterCommit(transaction, failure);
    }
}
