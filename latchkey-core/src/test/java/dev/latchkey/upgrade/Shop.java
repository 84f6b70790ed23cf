package dev.latchkey.upgrade;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;

/** A shop's server on some version of Latchkey. Only the JDK's types cross this interface, which both versions share. */
public interface Shop extends AutoCloseable {
    String SALE = "winter";
    String BOOT = "boot";

    /** Creates the sale, in which a buyer may have four boots. */
    void open(long boots);

    /** Leaves orders in several states, an early cancel and an adjustment. Ann then has three boots. */
    void trade();

    /** Orders one boot, and returns the outcome's status. */
    String buy(String orderId, String buyer);

    /** Calls the sale's method of this name for an order, and returns the outcome's status. */
    String settle(String method, String orderId);

    void resume();

    void end();

    void purge();

    /** Returns the sale's rules, levels, orders and the verdict of its reconciliation, as text. */
    List<String> describe();

    /** Creates this version's tables, and lets its ledger catch up. */
    void record(DataSource database);

    Optional<Held> tryLock(String name);

    CompletableFuture<Held> awaitLock(String name, Duration wait);

    @Override
    void close();

    /** A lease: its fencing token, and what releases it. */
    record Held(long token, Runnable release) {}
}
