package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs the cells of a plan, one after another, on the same shops. */
record Race(Plan plan, Testbed testbed) {
    private static final int WARM_UP_STOCK = 100;

    List<Cell> run(Consumer<String> progress) throws InterruptedException {
        progress.accept("Starting the shops and warming up: " + plan.summary() + ".");
        warmUp(plan.recipes());
        List<Cell> cells = new ArrayList<>();
        for (Plan.Entry entry : plan.entries()) {
            Cell cell = run(entry);
            cells.add(cell);
            progress.accept("[%2s/%s] %s".formatted(cells.size(), plan.entries().size(), cell.summary()));
        }
        return cells;
    }

    Cell run(Plan.Entry entry) throws InterruptedException {
        if (testbed.startShops(plan.shops())) {
            warmUp(List.of(entry.recipe()));
        }
        return sell(entry, plan.stock());
    }

    /**
     * A cold JVM loads classes while it holds the lock, which would be a stall that nobody placed. Only the lease of a
     * failover is long enough for that.
     */
    void warmUp(List<Recipe> recipes) throws InterruptedException {
        testbed.startShops(plan.shops());
        for (Recipe recipe : recipes) {
            if (plan.entries().stream().anyMatch(it -> it.recipe() == recipe && it.scenario() != Scenario.FAILOVER)) {
                sell(new Plan.Entry(recipe, Scenario.CALM), WARM_UP_STOCK);
            }
        }
    }

    private Cell sell(Plan.Entry entry, int stock) throws InterruptedException {
        try (LockServers lockServers = entry.recipe().startLockServers(entry.scenario())) {
            Cell cell = sell(entry, stock, lockServers);
            if (lockServers != null) {
                testbed.shops().parallelStream().forEach(shop -> shop.control().closeLockClients());
            }
            return cell;
        }
    }

    private Cell sell(Plan.Entry entry, int stock, @Nullable LockServers lockServers) throws InterruptedException {
        Product product = testbed.redis().newProduct();
        List<String> lockUrls = lockServers == null ? List.of() : lockServers.urls();
        List<Shop> shops = testbed.shops();
        shops.parallelStream()
                .forEach(shop -> shop.control().open(entry.recipe(), entry.scenario(), product, lockUrls));
        ShopApi survivor = shops.get(shops.size() - 1).control();
        survivor.restock(stock);

        Receipts receipts = new Receipts();
        try (Buyers buyers = new Buyers(receipts, plan.buyers())) {
            long startNanos = System.nanoTime();
            Nemesis.Observations seen =
                    new Nemesis(testbed, lockServers, product, buyers, receipts).play(entry.scenario());
            double seconds = (double) (System.nanoTime() - startNanos) / TimeUnit.SECONDS.toNanos(1);
            return new Cell(
                    entry.recipe(),
                    entry.scenario(),
                    stock,
                    receipts.sold(),
                    survivor.unitsLeft(),
                    seen.freedByNonOwner(),
                    Math.round(receipts.sold() / seconds),
                    receipts.p99Millis(),
                    seen.resumedAfterMillis(),
                    seen.waitedForReplica(),
                    Timeline.of(receipts, seen.events()));
        }
    }
}
