package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.Step;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** How the race controls a shop's JVM. Buyers do not use it: they call the shop over HTTP. */
interface ShopApi {
    /** Starts the shop's HTTP server, and returns its loopback port. */
    CompletableFuture<Integer> listen(String redisUrl);

    /** Sells this product in this way from now on. Without {@code lockUrls}, the lock is on the stock's server. */
    void open(Recipe recipe, Scenario scenario, Product product, List<String> lockUrls);

    /** Closes the clients of the {@code lockUrls}. */
    void closeLockClients();

    void restock(int units);

    int unitsLeft();

    /** Stalls the next order after this step. */
    void setBreakpoint(Step.Kind step);

    CompletableFuture<Boolean> breakpointHit();

    void resume();
}
