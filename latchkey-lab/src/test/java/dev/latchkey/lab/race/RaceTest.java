package dev.latchkey.lab.race;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** One race over the cells that tell neighbouring strategies apart, with the least stock that every scenario takes. */
class RaceTest {
    private static final int STOCK = 3;

    private static Plan plan;
    private static List<Cell> cells;

    @BeforeAll
    static void race() throws Exception {
        List<Plan.Entry> entries = new ArrayList<>(Plan.entries(List.of("all"), List.of("calm")));
        entries.addAll(Plan.entries(List.of("setnx-del", "setnx-timer"), List.of("slow")));
        entries.addAll(Plan.entries(List.of("latchkey-lock", "latchkey-fenced", "latchkey-stock"), List.of("frozen")));
        entries.addAll(Plan.entries(List.of("setnx-check-del", "setnx-lua"), List.of("late-unlock")));
        entries.addAll(Plan.entries(List.of("setnx-no-expiry", "setnx-lua", "latchkey-stock"), List.of("killed")));
        plan = new Plan(entries, STOCK, 4, 2);
        cells = Stalls.race(plan);
    }

    @Test
    void inCalmOnlyStrategiesWithoutASharedLockOversell() {
        assertThat(cells)
                .filteredOn(cell -> cell.scenario() == Scenario.CALM)
                .hasSize(11)
                .filteredOn(cell -> cell.sold() != STOCK)
                .allMatch(cell -> cell.oversold() > 0)
                .extracting(Cell::strategy)
                .containsExactly(Recipe.NONE, Recipe.JVM_LOCK);
    }

    @Test
    void aSlowHolderOversellsAndFreesAnothersLockUnlessItsKeyIsExtended() {
        assertThat(cell(Recipe.SETNX_DEL, Scenario.SLOW).oversold()).isPositive();
        assertThat(cell(Recipe.SETNX_DEL, Scenario.SLOW).freedByNonOwner()).isOne();
        assertThat(cell(Recipe.SETNX_TIMER, Scenario.SLOW).sold()).isEqualTo(STOCK);
    }

    @Test
    void aFrozenHolderIsStoppedByFencingAndNotByTheLock() {
        assertThat(cell(Recipe.LATCHKEY_LOCK, Scenario.FROZEN).oversold()).isPositive();
        assertThat(cell(Recipe.LATCHKEY_LOCK, Scenario.FROZEN).freedByNonOwner())
                .isZero();
        assertThat(cell(Recipe.LATCHKEY_FENCED, Scenario.FROZEN).sold()).isEqualTo(STOCK);
    }

    @Test
    void theStockEngineSellsExactlyTheStockWithoutALock() {
        assertThat(cells)
                .filteredOn(cell -> cell.strategy() == Recipe.LATCHKEY_STOCK)
                .hasSize(3)
                .allMatch(cell -> cell.sold() == STOCK && cell.unitsLeft() == 0)
                .allMatch(cell -> cell.timeline().isEmpty());
    }

    @Test
    void aLateUnlockFreesAnothersLockUnlessCheckAndDeleteAreOneStep() {
        assertThat(cell(Recipe.SETNX_CHECK_DEL, Scenario.LATE_UNLOCK).freedByNonOwner())
                .isOne();
        assertThat(cell(Recipe.SETNX_CHECK_DEL, Scenario.LATE_UNLOCK).oversold())
                .isOne();
        assertThat(cell(Recipe.SETNX_LUA, Scenario.LATE_UNLOCK).freedByNonOwner())
                .isZero();
        assertThat(cell(Recipe.SETNX_LUA, Scenario.LATE_UNLOCK).sold()).isEqualTo(STOCK);
    }

    @Test
    void salesResumeAfterADeathOnlyIfTheKeyExpires() {
        assertThat(cell(Recipe.SETNX_LUA, Scenario.KILLED).resumedAfterMillis()).isPositive();
        assertThat(cell(Recipe.SETNX_LUA, Scenario.KILLED).sold()).isEqualTo(STOCK);
        assertThat(cell(Recipe.SETNX_NO_EXPIRY, Scenario.KILLED).resumedAfterMillis())
                .isNull();
        assertThat(cell(Recipe.SETNX_NO_EXPIRY, Scenario.KILLED).verdict()).isEqualTo(Cell.Verdict.STUCK);
    }

    @Test
    void theTimelineShowsTheRivalSellingWhileTheHolderIsFrozen() {
        Timeline timeline =
                cell(Recipe.LATCHKEY_LOCK, Scenario.FROZEN).timeline().orElseThrow();

        assertThat(timeline.events())
                .extracting(event -> event.shop() + " " + event.what())
                .containsSubsequence(
                        "1 reads stock = 3",
                        "1 is stopped with SIGSTOP",
                        "2 writes stock = 2 and sells unit 3",
                        "1 is continued with SIGCONT",
                        "1 writes stock = 2 and sells unit 3",
                        "1 learns from its release that the lock was lost");
    }

    @Test
    void aStaleWriteOversellsAsManyUnitsAsWereSoldDuringItsStall() {
        assertThat(List.of(
                        cell(Recipe.SETNX_DEL, Scenario.SLOW),
                        cell(Recipe.LATCHKEY_LOCK, Scenario.FROZEN),
                        cell(Recipe.SETNX_CHECK_DEL, Scenario.LATE_UNLOCK)))
                .allSatisfy(cell -> assertThat(cell.timeline().orElseThrow().soldMeanwhile())
                        .isPositive()
                        .isEqualTo(cell.oversold()));
    }

    @Test
    void theExplanationBlamesTheLeaseOnlyIfItRanOut() {
        assertThat(explanation(cell(Recipe.LATCHKEY_LOCK, Scenario.FROZEN))).contains("Its lease runs out");
        assertThat(explanation(cell(Recipe.SETNX_CHECK_DEL, Scenario.LATE_UNLOCK)))
                .contains("Meanwhile", "the 1 sale in")
                .doesNotContain("lease");
    }

    @Test
    void theTableHasARowOfFiguresAndAReasonForEachStrategy() {
        assertThat(new ResultTable(plan, cells).text())
                .containsPattern("(?m)^setnx-check-del +0 +- +- +1 +- +1 +- +\\d+ +\\d+$")
                .containsPattern("(?m)^setnx-no-expiry .* never ")
                .contains(plan.recipes().stream().map(Recipe::why).toList());
    }

    @Test
    void theReportTellsThisRunsDoubleSaleAndLoadsNothing() {
        assertThat(new HtmlReport(new ResultTable(plan, cells)).html())
                .contains("3 in stock", "Units oversold: calm", Recipe.NONE.why(), ">never<", "<b>shop 2</b>")
                .containsPattern("100% \\* [\\d.]+ / [\\d.]+")
                .contains("unit 3 is sold twice", "the second sale of unit 3 is refused", "is stopped with SIGSTOP")
                .contains("How one stale write becomes")
                .doesNotContain("src=", "href=", "url(", "NaN", "*  /", "/ )");
    }

    private static String explanation(Cell cell) {
        return String.join(" ", StaleWrite.worstOf(List.of(cell)).orElseThrow().steps());
    }

    private static Cell cell(Recipe recipe, Scenario scenario) {
        return cells.stream()
                .filter(cell -> cell.strategy() == recipe && cell.scenario() == scenario)
                .findFirst()
                .orElseThrow();
    }
}
