package dev.latchkey.spring.locked;

import dev.latchkey.spring.transaction.EndedTransactions;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Ties locked calls to the transactions of their thread, in two ways. A transaction that is open when a locked method
 * starts keeps the call's locks until it has ended. And if a call has lost a lease, any transaction on its thread rolls
 * back instead of committing, however deep inside the method that transaction began.
 */
public final class TransactionHooks implements BeanPostProcessor, TransactionExecutionListener {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof PlatformTransactionManager
                && bean instanceof ConfigurableTransactionManager manager
                && !manager.getTransactionExecutionListeners().contains(this)) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(this);
            listeners.add(new EndedTransactions());
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    /** Spring calls this after every synchronization, just before the commit, and rolls back if it throws. */
    @Override
    public void beforeCommit(TransactionExecution transaction) {
        for (LockedCall call : ReentryTable.ofThread().calls()) {
            call.retain().flatMap(LockedCall.Reference::release).ifPresent(loss -> {
                throw loss;
            });
        }
    }

    static void join(LockedCall call) {
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()) {
            ReentryTable table = ReentryTable.ofThread();
            table.add(call);
            TransactionSynchronizationManager.registerSynchronization(
                    new Synchronization(call.retain().orElseThrow(), table));
        }
    }

    private record Synchronization(LockedCall.Reference reference, ReentryTable table)
            implements TransactionSynchronization {
        /** Serves a transaction manager that is not a bean, and so has no listener. */
        @Override
        public void beforeCommit(boolean readOnly) {
            reference.call().throwIfLost();
        }

        @Override
        public void afterCompletion(int status) {
            table.remove(reference.call());
            var unused = reference.release(); // A loss can no longer be undone, and the client has logged it.
        }
    }
}
