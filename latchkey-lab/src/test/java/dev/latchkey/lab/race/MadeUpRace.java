package dev.latchkey.lab.race;

import static dev.latchkey.lab.race.strategy.Step.Kind.PAUSED;
import static dev.latchkey.lab.race.strategy.Step.Kind.READ;
import static dev.latchkey.lab.race.strategy.Step.Kind.REFUSED;
import static dev.latchkey.lab.race.strategy.Step.Kind.RESUMED;
import static dev.latchkey.lab.race.strategy.Step.Kind.WROTE;

import dev.latchkey.lab.race.strategy.Step;
import java.util.List;

/** Results for the tests of the report, which need no servers. */
final class MadeUpRace {
    static final int STOCK = 200;

    private static final long SOLD_MICROS = 1_000_000;
    private static final long RESUMED_MICROS = 1_500_000;

    private MadeUpRace() {}

    /** Returns a race of all strategies, in which every stale write that is expected comes after the last unit. */
    static ResultTable of(String... scenarios) {
        Plan plan = new Plan(Plan.entries(List.of("all"), List.of(scenarios)), STOCK, 24, 3);
        return new ResultTable(
                plan, plan.entries().stream().map(MadeUpRace::expected).toList());
    }

    /**
     * Returns a cell whose first order stalls while others sell.
     *
     * @param otherExtraSales units that are oversold for another reason than that order's write
     */
    static Cell cell(Recipe recipe, Scenario scenario, int soldMeanwhile, int otherExtraSales) {
        boolean fenced = recipe == Recipe.LATCHKEY_FENCED;
        Receipts receipts = new Receipts();
        for (int sold = 0; sold < soldMeanwhile; sold++) {
            long micros = SOLD_MICROS + sold;
            receipts.add(
                    new Answer(
                            2,
                            List.of(new Step(READ, STOCK - sold, micros), new Step(WROTE, STOCK - sold - 1, micros))),
                    0);
        }
        List<Step> stalled = List.of(
                new Step(READ, STOCK, 0),
                new Step(PAUSED, 0, 1),
                new Step(RESUMED, 0, RESUMED_MICROS),
                new Step(fenced ? REFUSED : WROTE, STOCK - 1, RESUMED_MICROS + 1));
        receipts.add(new Answer(1, stalled), 0);
        int sold = STOCK + (fenced ? 0 : soldMeanwhile) + otherExtraSales;
        Long resumedAfterMillis = recipe == Recipe.SETNX_NO_EXPIRY ? null : Long.valueOf(1_024);
        return new Cell(
                recipe,
                scenario,
                STOCK,
                sold,
                0,
                0,
                1_234,
                1_500,
                resumedAfterMillis,
                false,
                Timeline.of(receipts, List.of()));
    }

    private static Cell expected(Plan.Entry entry) {
        Recipe recipe = entry.recipe();
        Scenario scenario = entry.scenario();
        boolean overtaken = !recipe.exactIn().contains(scenario)
                || (recipe == Recipe.LATCHKEY_FENCED && scenario == Scenario.FROZEN);
        return cell(recipe, scenario, overtaken ? STOCK : 0, recipe == Recipe.NONE ? 4_000 : 0);
    }
}
