package dev.latchkey.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalServers;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.Quorum;
import dev.latchkey.testing.SingleServer;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class ShutdownTest {
    @Nested
    class OnOneServer extends ShutdownContract {
        OnOneServer() {
            super(SingleServer.start());
        }

        @Test
        void fencedAndStockCallsWorkWhileCloseWaits() throws Exception {
            Latchkey client = (Latchkey) newClient(LINGERING);
            Sale sale = client.createSale(name, SaleRules.none());
            sale.load(Map.of("BOOT", 1L));
            Lease lease = client.lock(name).acquire(PATIENCE);
            Background<Void> closing = startClosing(client);

            FencedValue value = client.fencedValue("stock");
            value.set(lease, "1");
            assertThat(value.get(lease)).contains("1");
            assertThat(sale.buy(Order.of("a", "ann", "BOOT", 1)).accepted()).isTrue();
            assertThat(sale.stock("BOOT").sold()).isOne();

            lease.close();
            closing.result();
            assertThatIllegalStateException().isThrownBy(() -> sale.stock("BOOT"));
        }
    }

    @Nested
    @Tag("full")
    class OnAQuorum extends ShutdownContract {
        OnAQuorum() {
            super(Quorum.of(LocalServers.start(3)));
        }
    }
}
