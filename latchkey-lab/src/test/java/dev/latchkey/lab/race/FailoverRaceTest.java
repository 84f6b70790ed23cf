package dev.latchkey.lab.race;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The scenario failover with its least stock. Each cell starts servers of its own. */
class FailoverRaceTest {
    private static final int STOCK = 2;

    @Test
    @Tag("full")
    void aPromotionMakesASecondHolderOfRedissonsLockAndNotOfTheDefaultClients() throws Exception {
        Map<Recipe, Cell> cells = race("failover", "redisson-watchdog", "latchkey-lock");

        assertThat(cells).hasEntrySatisfying(Recipe.REDISSON_WATCHDOG, cell -> {
            assertThat(cell.oversold()).isOne();
            assertThat(story(cell))
                    .containsSubsequence(
                            "1 reads stock = 1",
                            "1 (the replica is promoted)",
                            "2 writes stock = 0 and sells unit 1",
                            "1 writes stock = 0 and sells unit 1");
        });
        assertThat(cells).hasEntrySatisfying(Recipe.LATCHKEY_LOCK, cell -> {
            assertThat(cell.waitedForReplica())
                    .as("there was a holder that the replica had not seen")
                    .isFalse();
            assertThat(cell.sold()).isEqualTo(STOCK);
            assertThat(cell.unitsLeft()).isZero();
        });
    }

    @Test
    @Tag("full")
    void theOtherLevelsSellExactlyAndOnlyAFixedNumberOfReplicasStopsTheShop() throws Exception {
        Map<Recipe, Cell> cells = race("failover", "latchkey-fenced", "latchkey-replicas", "latchkey-redlock");

        assertThat(cells.values()).extracting(Cell::sold).containsExactly(STOCK, STOCK, STOCK);
        assertThat(cells.values())
                .filteredOn(Cell::waitedForReplica)
                .extracting(Cell::strategy)
                .containsExactly(Recipe.LATCHKEY_REPLICAS);
    }

    @Test
    @Tag("full")
    void neitherReplicasNorAQuorumStopAFrozenHolder() throws Exception {
        assertThat(race("frozen", "latchkey-replicas", "redisson-redlock", "latchkey-redlock")
                        .values())
                .hasSize(3)
                .allMatch(cell -> cell.oversold() > 0);
    }

    @Test
    void theOutputSaysWhereTheStockIsOrHowToRunTheScenario() {
        assertThat(new ResultTable(plan("failover", "all"), List.of()).text())
                .contains("a separate server that stays up");
        assertThat(new ResultTable(plan("calm", "all"), List.of()).text()).contains("--scenario failover");
    }

    private static List<String> story(Cell cell) {
        return cell.timeline().orElseThrow().events().stream()
                .map(event -> event.shop() + " " + event.what())
                .toList();
    }

    private static Plan plan(String scenario, String... strategies) {
        return new Plan(Plan.entries(List.of(strategies), List.of(scenario)), STOCK, 2, 2);
    }

    private static Map<Recipe, Cell> race(String scenario, String... strategies) throws Exception {
        return Stalls.race(plan(scenario, strategies)).stream().collect(toMap(Cell::strategy, cell -> cell));
    }
}
