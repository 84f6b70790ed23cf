package dev.latchkey.spring.transaction;

import java.lang.reflect.Method;
import java.util.Set;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/** Asks Spring about transactions. It also works in an application that lacks Spring's modules for them. */
public final class Transactions {
    private static final ClassLoader LOADER = Transactions.class.getClassLoader();
    private static final boolean HAS_TRANSACTIONS =
            ClassUtils.isPresent("org.springframework.transaction.TransactionDefinition", LOADER);
    private static final boolean HAS_JDBC =
            HAS_TRANSACTIONS && ClassUtils.isPresent("org.springframework.jdbc.datasource.ConnectionHolder", LOADER);
    private static final boolean HAS_R2DBC =
            ClassUtils.isPresent("org.springframework.r2dbc.connection.ConnectionHolder", LOADER);

    private Transactions() {}

    /** Gives the transactions that are open in the subscriber's context, which must have a reactive transaction. */
    public static Mono<Set<OpenTransaction>> ofSubscriber() {
        return HAS_R2DBC ? TransactionContextManager.currentContext().map(R2dbcTransaction::in) : Mono.empty();
    }

    /** Returns the transactions that are open on this thread. */
    public static Set<OpenTransaction> onThread() {
        return HAS_JDBC ? JdbcTransaction.onThread() : Set.of();
    }

    /** Tells whether the method is declared to run outside its caller's transaction. */
    public static boolean areSuspendedBy(Method method) {
        if (!HAS_TRANSACTIONS) {
            return false;
        }
        var declared = new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(method, method.getDeclaringClass());
        return declared != null
                && (declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                        || declared.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }
}
