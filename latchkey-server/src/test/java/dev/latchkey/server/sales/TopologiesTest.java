package dev.latchkey.server.sales;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalCluster;
import dev.latchkey.localredis.LocalSentinels;
import dev.latchkey.server.Cli;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class TopologiesTest {
    @TempDir
    Path data;

    @Test
    void theCommandsRunSalesOnEveryShardOfACluster() {
        try (LocalCluster cluster =
                LocalCluster.builder(3).failureTimeout(Duration.ofMinutes(1)).start()) {
            runSales(cluster.url(), List.of("a", "b", "c"));
        }
    }

    @Test
    void theCommandsRunASaleBehindSentinels() {
        try (LocalSentinels group =
                LocalSentinels.builder().failureTimeout(Duration.ofMinutes(1)).start()) {
            runSales(group.url(), List.of("a"));
        }
    }

    private void runSales(String url, List<String> names) {
        Object[] flags = {"--redis", url, "--data", data, "--no-ledger"};
        try (Latchkey shop =
                Latchkey.builder(url).timeout(Duration.ofSeconds(30)).connect()) {
            for (String name : names) {
                Sale sale = shop.createSale(name, SaleRules.none());
                sale.load(Map.of("BOOT", 10L));
                sale.buy(Order.of("1001", "ann", "BOOT", 3));
            }
            assertThat(Cli.run("sales", "--json", flags).exitsWith(0).json().findValuesAsString("name"))
                    .isEqualTo(names);
            for (String name : names) {
                assertThat(Cli.run("order", "--sale", name, "1001", flags)
                                .exitsWith(0)
                                .out())
                        .contains("Bought 3 × BOOT");
                for (String command : List.of("pause", "resume", "end", "purge")) {
                    assertThat(Cli.run(command, "--sale", name, "--json", flags)
                                    .exitsWith(0)
                                    .json()
                                    .get("changed")
                                    .asBoolean())
                            .isTrue();
                }
            }
            assertThat(shop.sales()).isEmpty();
        }
    }
}
