package dev.latchkey.spring;

import java.util.Set;
import java.util.concurrent.Executor;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/** Lets the subscriber's transaction, if it has one, keep a hold until it ends, and roll back if the hold is lost. */
final class ReactiveTransactions {
    private static final boolean HAS_R2DBC = ClassUtils.isPresent(
            "org.springframework.r2dbc.connection.ConnectionHolder", ReactiveTransactions.class.getClassLoader());

    private ReactiveTransactions() {}

    /** Gives the subscriber's open transactions, or nothing. */
    static Mono<Set<OpenTransaction>> open() {
        return HAS_R2DBC
                ? current()
                        .flatMap(active -> TransactionContextManager.currentContext())
                        .map(R2dbcTransaction::in)
                : Mono.empty();
    }

    /** Gives the owner of the holds that the transaction keeps, by which its later calls re-enter. */
    static Mono<Owner> owner() {
        return current().map(transaction -> {
            Owner owner = new Owner();
            transaction.getSynchronizations().stream()
                    .filter(Keeper.class::isInstance)
                    .forEach(keeper -> owner.add(((Keeper) keeper).share().hold()));
            return owner;
        });
    }

    static Mono<Void> join(Hold hold, Executor releases) {
        return current()
                .doOnNext(transaction -> hold.share()
                        .ifPresent(share -> transaction.registerSynchronization(new Keeper(share, releases))))
                .then();
    }

    private static Mono<TransactionSynchronizationManager> current() {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .onErrorComplete(NoTransactionException.class)
                .filter(transaction ->
                        transaction.isActualTransactionActive() && transaction.isSynchronizationActive());
    }

    private record Keeper(Hold.Share share, Executor releases) implements TransactionSynchronization {
        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Mono.fromRunnable(share.hold()::throwIfLost);
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return Mono.fromFuture(() -> share.release(releases), true).then();
        }
    }
}
