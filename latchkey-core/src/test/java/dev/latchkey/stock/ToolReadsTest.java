package dev.latchkey.stock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.latchkey.Latchkey;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The reads that tools and batch jobs use. */
class ToolReadsTest extends SingleServerFixture {
    private final Latchkey client = connect(redis.url());
    private final Sale sale = client.createSale(name, SaleRules.none());

    @Test
    void aScanListsEveryLevelOnceInPagesOfTwoHundred() {
        sale.load(IntStream.range(0, 250).boxed().collect(Collectors.toMap(n -> "sku " + n, n -> 1L)));

        Page<StockLevel> first = sale.scanLevels(Page.FIRST);
        Page<StockLevel> second = sale.scanLevels(first.next().orElseThrow());

        assertThat(first).isEqualTo(sale.levels(Page.FIRST, 200));
        assertThat(second.items()).hasSize(50).doesNotContainAnyElementsOf(first.items());
        assertThat(second.next()).isEmpty();
        assertThat(sale.overview()).isEqualTo(new SaleOverview(sale.info(), false));
        assertThatIllegalArgumentException().isThrownBy(() -> sale.scanLevels("x".repeat(257)));
    }

    @Test
    void aPurgeIsRememberedEvenOnceANewSaleHasTheName() {
        Instant created = sale.events(Page.FIRST, 1).items().get(0).time();
        assertThat(sale.purgedAt()).isEmpty();

        sale.end();
        sale.purge();
        Instant purged = sale.purgedAt().orElseThrow();

        assertThat(purged).isAfterOrEqualTo(created);
        assertThat(client.createSale(name, SaleRules.none()).purgedAt()).contains(purged);
    }

    @Test
    void aLossIsNoPurge() {
        new StoredSale(redis, name).loseAll();

        assertThat(sale.purgedAt()).isEmpty();
    }
}
