package dev.latchkey.lab.race;

import static dev.latchkey.lab.race.MadeUpRace.cell;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class StaleWriteTest {
    @Test
    void itTellsTheWorstWriteInTheFiguresOfItsCell() {
        StaleWrite write = StaleWrite.worstOf(List.of(
                        cell(Recipe.SETNX_DEL, Scenario.SLOW, 73, 0),
                        cell(Recipe.SETNX_TIMER, Scenario.FROZEN, 73, 0),
                        cell(Recipe.LATCHKEY_LOCK, Scenario.FROZEN, 5, 0)))
                .orElseThrow();

        assertThat(write.title()).endsWith("becomes 73 extra sales");
        assertThat(write.source()).contains("setnx-timer in frozen");
        assertThat(String.join(" ", write.steps()))
                .containsSubsequence(
                        "reads a stock of 200",
                        "sell 73 units",
                        "falls to 127",
                        "writes 200 - 1 = 199",
                        "273 units of a stock of 200",
                        "73 too many");
    }

    @Test
    void itBlamesNoWriteThatWasRefusedOrThatExplainsOnlySomeOfTheDamage() {
        assertThat(StaleWrite.worstOf(List.of(
                        cell(Recipe.NONE, Scenario.SLOW, 200, 4_000),
                        cell(Recipe.LATCHKEY_FENCED, Scenario.FROZEN, 200, 0),
                        cell(Recipe.LATCHKEY_LOCK, Scenario.SLOW, 0, 0))))
                .isEmpty();
    }

    @Test
    void theTerminalDefinesTheScenariosThatRanBeforeTheTableAndTellsTheWriteAfterIt() {
        assertThat(MadeUpRace.of("calm", "frozen").text())
                .containsSubsequence(
                        Scenario.CALM.description(),
                        Scenario.FROZEN.description(),
                        "-----",
                        "How one stale write becomes 200 extra sales")
                .doesNotContain(Scenario.SLOW.description());
    }
}
