package dev.latchkey.lab.bench.stock;

import java.util.concurrent.CompletionStage;

/** One client that sells one SKU, a unit at a time, from a stock of its own. */
interface Till extends AutoCloseable {
    /** More units than any run can sell. */
    long PLENTY = 1_000_000_000_000L;

    /** Places a new order and returns whether it was accepted. */
    boolean buy();

    /** Returns how many units have left the stock, according to Redis. */
    long sold();

    @Override
    void close();

    /** A till that can also sell without blocking. */
    interface Async extends Till {
        CompletionStage<Boolean> buyAsync();
    }
}
