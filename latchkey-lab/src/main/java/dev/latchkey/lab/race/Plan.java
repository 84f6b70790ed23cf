package dev.latchkey.lab.race;

import dev.latchkey.lab.cli.Labels;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What a race runs. Creating one checks every limit. */
record Plan(List<Entry> entries, int stock, int buyers, int shops) {
    static final int MOST_STOCK = 10_000;
    static final int MOST_BUYERS = 200;
    static final int MOST_SHOPS = 8;

    /** One strategy in one scenario. */
    record Entry(Recipe recipe, Scenario scenario) {}

    Plan {
        check("--stock", stock, 1, MOST_STOCK, "");
        check("--buyers", buyers, 2, MOST_BUYERS, " One buyer alone races nobody.");
        check("--shops", shops, 2, MOST_SHOPS, " While one shop stalls, another has to sell.");
        for (Entry entry : entries) {
            String reason = " The scenario " + entry.scenario() + " sells some before its fault.";
            check("--stock", stock, entry.scenario().leastStock(), MOST_STOCK, reason);
        }
    }

    /** Returns the cells that the two flags ask for, scenario by scenario. */
    static List<Entry> entries(List<String> strategies, List<String> scenarios) {
        Set<Recipe> recipes = Labels.parse("--strategy", Recipe.class, strategies);
        return Labels.parse("--scenario", Scenario.class, scenarios).stream()
                .flatMap(scenario -> recipes.stream()
                        .filter(recipe -> recipe.runsByDefaultIn(scenario) || strategies.contains(recipe.toString()))
                        .map(recipe -> new Entry(recipe, scenario)))
                .toList();
    }

    List<Recipe> recipes() {
        return entries.stream().map(Entry::recipe).distinct().sorted().toList();
    }

    List<Scenario> scenarios() {
        return entries.stream().map(Entry::scenario).distinct().toList();
    }

    String summary() {
        String leases = scenarios().stream()
                .map(scenario -> scenario.lease().toSeconds() + " s")
                .distinct()
                .collect(Collectors.joining(" or "));
        return "%s in stock, %s buyers, %s shops, a lease of %s".formatted(stock, buyers, shops, leases);
    }

    /** Returns the sentences that give a reader the words which the scenarios are described in. */
    List<String> introduction() {
        return List.of(
                "To sell a unit, a shop takes a lock, reads the stock, writes back one less, and frees the lock.",
                "The order that has the lock is its holder. The lease is how long the lock lasts unless it is renewed.",
                "Each strategy is one way to guard the stock, and sells all of it once in each scenario.");
    }

    /** Returns what a reader must know about failover: how it was staged, or that it was left out. */
    List<String> notes() {
        if (!scenarios().contains(Scenario.FAILOVER)) {
            return List.of(
                    "Failover takes longer, and runs with --scenario failover. That adds latchkey-replicas and both Redlocks.");
        }
        return List.of(
                "In failover only the lock's server fails: the stock is on a separate server that stays up.",
                "Its lease is %s s, so no key expires. A promoted replica that lacks the key grants the lock again."
                        .formatted(Scenario.FAILOVER.lease().toSeconds()),
                "Redisson's replica check is on, but asks only for the replicas that are still connected.",
                "Latchkey grants nothing for 2.5 s after a promotion, and meanwhile the holder puts its key back.",
                "A Redlock has no replicas: one of its five servers is killed and comes back empty.");
    }

    private static void check(String flag, int value, int least, int most, String whyNotLess) {
        if (value < least || value > most) {
            throw new IllegalArgumentException("%s must be from %s to %s, not %s.%s"
                    .formatted(flag, least, most, value, value < least ? whyNotLess : ""));
        }
    }
}
