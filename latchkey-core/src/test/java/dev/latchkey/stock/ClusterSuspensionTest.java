package dev.latchkey.stock;

import static dev.latchkey.stock.OrderState.SOLD;
import static dev.latchkey.stock.Outcome.Status.ACCEPTED;
import static dev.latchkey.stock.StockFixture.BOOT;
import static dev.latchkey.stock.StockFixture.accepted;
import static dev.latchkey.stock.StockFixture.assertSuspended;
import static dev.latchkey.stock.StockFixture.boots;
import static dev.latchkey.stock.StockFixture.repeated;
import static dev.latchkey.testing.LockFixture.eventually;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.SlotMove;
import dev.latchkey.localredis.TopologyBuilder;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Which of a cluster's changes suspend a sale. No node keeps an append-only file. */
@Tag("full")
@Execution(CONCURRENT)
class ClusterSuspensionTest {
    private static final String NAME = "winter";
    private static final String NAMES = "latchkey:v1:sales";

    @Test
    void aPromotionAloneNeverSuspends() {
        try (LocalCluster cluster = withoutFiles().start();
                Latchkey client = connect(cluster)) {
            Sale sale = sellOneBoot(client);

            cluster.killAndFailOver(cluster.primaryOf(key(cluster, "meta")));

            assertSellsOn(sale);
        }
    }

    @Test
    void aReshardingNeverSuspendsEvenToARestartedNodeButARestartOfItsOwnNodeDoes() {
        try (LocalCluster cluster = withoutFiles()
                        .replicas(0)
                        .failureTimeout(Duration.ofMinutes(1))
                        .start();
                Latchkey client = connect(cluster)) {
            Sale sale = sellOneBoot(client);
            String meta = key(cluster, "meta");
            LocalRedis source = cluster.primaryOf(meta);
            cluster.servers().stream().filter(node -> !node.equals(source)).forEach(LocalRedis::restart);
            cluster.awaitHealthy();

            LocalRedis target = cluster.moveSlot(cluster.slotOf(meta));
            assertSellsOn(sale);

            target.call("SAVE");
            target.restart();
            cluster.awaitHealthy();
            assertSuspended(sale, "append-only file");
        }
    }

    /** The promoted replica does not know of the move, and takes the keys that have left for missing. */
    @Test
    void aPrimaryThatDiesInTheMiddleOfAMoveNeverDeductsARepeatedIdAgain() throws Exception {
        try (LocalCluster cluster = withoutFiles().start();
                Latchkey client = connect(cluster);
                TestDatabase database = TestDatabase.h2()) {
            Sale sale = sellOneBoot(client);
            String orders = key(cluster, "orders");
            LocalRedis source = cluster.primaryOf(orders);
            SlotMove move = cluster.beginMove(cluster.slotOf(orders));
            source.call("MIGRATE", "127.0.0.1", importingPort(cluster), orders, "0", "5000");
            LocalRedis replica = cluster.replicasOf(source).get(0);
            eventually(() -> assertThat(replica.call("KEYS", orders)).isEmpty());

            cluster.killAndFailOver(source);

            assertThatThrownBy(() -> sale.buy(boots("first", 1))).isInstanceOf(SaleSuspendedException.class);
            assertSuspended(sale, "(orders)");
            cluster.heal(source);
            cluster.awaitHealthy();
            move.finish();
            SqlLedger ledger = database.newLedger();
            assertThat(ledger.recover(sale).displaced()).isEmpty();
            sale.resume();
            assertSellsOn(sale);
        }
    }

    @Test
    void aSaleIsListedAgainWhenAnotherShardHasLostTheNames() {
        try (LocalCluster cluster = withoutFiles()
                        .replicas(0)
                        .failureTimeout(Duration.ofMinutes(1))
                        .start();
                Latchkey idle = connect(cluster)) {
            sellOneBoot(idle);
            LocalRedis withNames = cluster.moveSlot(cluster.slotOf(NAMES));
            assertThat(withNames).isNotEqualTo(cluster.primaryOf(key(cluster, "meta")));

            withNames.restartEmpty();
            cluster.awaitHealthy();
            eventually(() -> assertThat(withNames.call("SMEMBERS", NAMES)).isEqualTo(NAME));

            withNames.call("DEL", NAMES);
            try (Latchkey newcomer = connect(cluster)) {
                assertSellsOn(newcomer.sale(NAME));
                eventually(() -> assertThat(newcomer.sales()).containsExactly(NAME));
            }
        }
    }

    private static TopologyBuilder<LocalCluster> withoutFiles() {
        return LocalCluster.builder(3).config("appendonly", "no").failureTimeout(Duration.ofSeconds(2));
    }

    private static Latchkey connect(LocalCluster cluster) {
        return DEFAULTS.connect(Latchkey.builder(cluster.url()));
    }

    private static Sale sellOneBoot(Latchkey client) {
        Sale sale = client.createSale(NAME, SaleRules.none());
        sale.load(Map.of(BOOT, 10L));
        sale.buy(boots("first", 1));
        return sale;
    }

    private static void assertSellsOn(Sale sale) {
        assertThat(sale.buy(boots("first", 1))).isEqualTo(repeated(ACCEPTED, SOLD));
        assertThat(sale.buy(boots("second", 1))).isEqualTo(accepted(SOLD));
        assertThat(sale.stock(BOOT).sold()).isEqualTo(2);
    }

    private static String key(LocalCluster cluster, String part) {
        return cluster.primaries().stream()
                .flatMap(node -> new StoredSale(node, NAME).key(part).lines())
                .findFirst()
                .orElseThrow();
    }

    private static String importingPort(LocalCluster cluster) {
        return cluster.primaries().stream()
                .filter(node -> node.call("CLUSTER", "NODES").contains("-<-"))
                .map(node -> Integer.toString(node.port()))
                .findFirst()
                .orElseThrow();
    }
}
