package dev.latchkey.stock;

/**
 * Hears of a client's order calls, for metrics. It is called on callers' threads and on the client's callback threads, so
 * it must be safe for many threads and quick. What it throws is logged and ignored.
 */
public interface StockListener {
    /**
     * A call got its answer.
     *
     * @param call {@code buy}, {@code reserve}, {@code confirm}, {@code cancel}, {@code refund} or {@code adjust}
     */
    default void answered(String sale, String call, Outcome outcome) {}

    /** A call that was sent ended with an exception, such as for an unknown outcome. */
    default void failed(String sale, String call, RuntimeException exception) {}

    /** This many calls shared one round trip to Redis. */
    default void batchSent(String sale, int calls) {}
}
