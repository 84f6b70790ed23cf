package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.latchkey.stock.Sale;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;

/** The ledger takes any sale that forwards the interface's methods, as a decorator or a Spring proxy does. */
class DecoratedSaleTest extends SqlFixture {
    private final Sale decorated = forwardingTo(forwardingTo(sale));

    DecoratedSaleTest() {
        super(Dialect.H2);
    }

    @Test
    void aDecoratedSaleIsRecordedFollowedAndCompared() throws Exception {
        tradeInEveryWay();
        ledger.catchUp(decorated);
        assertAllRecorded();

        closeLater(ledger.follow(decorated));
        buy("later");
        awaitCaughtUp();

        assertThat(ledger.status(decorated).state()).isEqualTo(LedgerStatus.State.OK);
        assertThat(ledger.compare(decorated).consistent()).isTrue();
        assertThat(ledger.refused(decorated, 1)).isEmpty();
        ledger.forEachUnrecorded(decorated, order -> assertThat(order).isNull());
    }

    @Test
    void aDecoratedSaleIsRebuiltAndRecovered() throws Exception {
        buy("kept");
        ledger.catchUp(decorated);

        stored.loseAll();
        ledger.rebuild(decorated);
        stored.loseAll();
        assertThat(ledger.previewRecovery(decorated).fromLedger()).isOne();
        assertThat(ledger.recover(decorated).fromLedger()).isOne();

        assertThat(sale.order("kept")).isPresent();
        assertAllRecorded();
    }

    @Test
    void unwrappingGivesTheSaleBehindAllDecoratorsAndRefusesOtherTypes() {
        assertThat(decorated.unwrap(Sale.class)).isSameAs(sale);
        assertThatIllegalArgumentException().isThrownBy(() -> decorated.unwrap(String.class));
    }

    @Test
    void aStubWithNoSaleBehindItIsRefusedWithAdvice() {
        Sale stub = (Sale) Proxy.newProxyInstance(
                Sale.class.getClassLoader(), new Class<?>[] {Sale.class}, (proxy, method, arguments) -> null);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> ledger.catchUp(stub))
                .withMessageContaining("Latchkey.sale(name)");
    }

    private static Sale forwardingTo(Sale target) {
        return (Sale) Proxy.newProxyInstance(
                Sale.class.getClassLoader(), new Class<?>[] {Sale.class}, (proxy, method, arguments) -> {
                    try {
                        return method.invoke(target, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
