package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Runs the cells of a plan, one after another, on the same shops. */
final class Race {
    private static final int WARM_UP_STOCK = 100;

    private final Plan plan;
    private final Track track;
    private final Consumer<String> progress;

    Race(Plan plan, Track track, Consumer<String> progress) {
        this.plan = plan;
        this.track = track;
        this.progress = progress;
    }

    List<Cell> run() {
        progress.accept("Starting the shops and warming up: " + plan.summary() + ".");
        track.startShops(plan.shops());
        plan.recipes().forEach(this::warmUp);
        List<Cell> cells = new ArrayList<>();
        for (Plan.Entry entry : plan.entries()) {
            if (track.startShops(plan.shops())) {
                warmUp(entry.recipe());
            }
            Cell cell = sell(entry.recipe(), entry.scenario(), plan.stock());
            cells.add(cell);
            progress.accept("[%2s/%s] %-11s %-17s sold %s of %s: %s"
                    .formatted(
                            cells.size(),
                            plan.entries().size(),
                            cell.scenario(),
                            cell.strategy(),
                            cell.sold(),
                            cell.stock(),
                            cell.verdict()));
        }
        return cells;
    }

    /**
     * A cold JVM loads classes while it holds the lock, which would be a stall that nobody placed. Only the lease of a
     * failover is long enough for that.
     */
    private void warmUp(Recipe recipe) {
        if (plan.entries().stream()
                .anyMatch(entry -> entry.recipe() == recipe && entry.scenario() != Scenario.FAILOVER)) {
            sell(recipe, Scenario.CALM, WARM_UP_STOCK);
        }
    }

    private Cell sell(Recipe recipe, Scenario scenario, int stock) {
        Optional<LockSite> site = recipe.siteIn(scenario).map(track::startSite);
        Cell cell = sell(recipe, scenario, stock, site);
        if (site.isPresent()) {
            track.shops().parallelStream().filter(Shop::isAlive).forEach(Shop::leaveSite);
            track.closeSite();
        }
        return cell;
    }

    private Cell sell(Recipe recipe, Scenario scenario, int stock, Optional<LockSite> site) {
        Product product = track.redis().newProduct();
        List<Shop> shops = track.shops();
        Shop survivor = shops.get(shops.size() - 1);
        ShopServer.Opening opening = new ShopServer.Opening(
                recipe, scenario, product, site.map(LockSite::urls).orElse(List.of()));
        shops.parallelStream().forEach(shop -> shop.open(opening));
        survivor.restock(stock);

        Ledger ledger = new Ledger();
        try (Crowd crowd = new Crowd(ledger, plan.buyers())) {
            Script script = new Script(track.redis(), site, product, shops, crowd, ledger);
            long startNanos = System.nanoTime();
            script.play(scenario);
            double seconds = (double) (System.nanoTime() - startNanos) / TimeUnit.SECONDS.toNanos(1);
            return new Cell(
                    recipe,
                    scenario,
                    stock,
                    ledger.sold(),
                    survivor.unitsLeft(),
                    script.freedByNonOwner(),
                    Math.round(ledger.sold() / seconds),
                    ledger.p99Millis(),
                    script.resumedAfterMillis(),
                    script.waitedForReplica(),
                    Timeline.of(ledger, script.marks()));
        }
    }
}
