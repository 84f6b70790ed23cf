package dev.latchkey.spring.locked;

import dev.latchkey.spring.transaction.OpenTransaction;
import dev.latchkey.spring.transaction.Transactions;
import java.util.Set;
import java.util.concurrent.Executor;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/**
 * Lets the subscriber's transaction, if it has one, keep a call's locks until it ends, and roll back if one is lost.
 */
final class ReactiveTransactionHooks {
    private ReactiveTransactionHooks() {}

    /** Gives the subscriber's open transactions, or nothing. */
    static Mono<Set<OpenTransaction>> open() {
        return current().flatMap(active -> Transactions.ofSubscriber());
    }

    /** Gives a table of the calls that the transaction keeps, so that its later calls can re-enter. */
    static Mono<ReentryTable> table() {
        return current().map(transaction -> {
            ReentryTable table = new ReentryTable();
            transaction.getSynchronizations().stream()
                    .filter(Synchronization.class::isInstance)
                    .forEach(each ->
                            table.add(((Synchronization) each).reference().call()));
            return table;
        });
    }

    static Mono<Void> join(LockedCall call, Executor releases) {
        return current()
                .doOnNext(transaction -> call.retain()
                        .ifPresent(reference ->
                                transaction.registerSynchronization(new Synchronization(reference, releases))))
                .then();
    }

    private static Mono<TransactionSynchronizationManager> current() {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .onErrorComplete(NoTransactionException.class)
                .filter(transaction ->
                        transaction.isActualTransactionActive() && transaction.isSynchronizationActive());
    }

    private record Synchronization(LockedCall.Reference reference, Executor releases)
            implements TransactionSynchronization {
        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Mono.fromRunnable(reference.call()::throwIfLost);
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return Mono.fromFuture(() -> reference.release(releases), true).then();
        }
    }
}
