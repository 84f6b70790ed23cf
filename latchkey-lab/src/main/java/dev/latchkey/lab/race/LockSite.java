package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Servers that keep one cell's lock, apart from the stock, and that can be made to fail. */
interface LockSite extends AutoCloseable {
    /** Returns what a shop connects to. */
    List<String> urls();

    Optional<Hold> hold(Product product);

    /** Lets the replica, if there is one, catch up, and keeps everything after that from it. */
    void cutReplication();

    /** Waits until a lock that was just granted is on every server that is going to get it. */
    default void awaitSpread(Product product) {}

    /** Kills a server, and returns once one that has not seen the lock stands in its place. */
    void failOver();

    /** Returns how long after {@link #failOver} a lock may keep everyone out, whether it is held or not. */
    default Duration grace() {
        return Duration.ZERO;
    }

    /** Brings back what was killed. */
    void heal();

    @Override
    void close();
}
