package dev.latchkey.spring;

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
 * Ties holds to the transactions of their thread, in both directions. A transaction that is open when a locked method
 * starts keeps the hold until it has ended. Any transaction that would commit while its thread owns a lost hold, however
 * deep inside the method it began, is rolled back.
 */
final class ThreadTransactions implements BeanPostProcessor, TransactionExecutionListener {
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

    /** This comes after every synchronization, as the last step before the commit, and what it throws rolls back. */
    @Override
    public void beforeCommit(TransactionExecution transaction) {
        for (Hold hold : Owner.ofThread().holds()) {
            hold.share().flatMap(Hold.Share::release).ifPresent(loss -> {
                throw loss;
            });
        }
    }

    static void join(Hold hold) {
        if (TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()) {
            Owner owner = Owner.ofThread();
            owner.add(hold);
            TransactionSynchronizationManager.registerSynchronization(
                    new Keeper(hold.share().orElseThrow(), owner));
        }
    }

    private record Keeper(Hold.Share share, Owner owner) implements TransactionSynchronization {
        /** Serves a transaction manager that is not a bean, and so has no listener. */
        @Override
        public void beforeCommit(boolean readOnly) {
            share.hold().throwIfLost();
        }

        @Override
        public void afterCompletion(int status) {
            owner.remove(share.hold());
            var unused = share.release(); // A loss can no longer be undone, and the client has logged it.
        }
    }
}
