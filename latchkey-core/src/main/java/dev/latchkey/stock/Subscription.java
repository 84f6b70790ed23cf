package dev.latchkey.stock;

/** A running consumer of a sale's events. */
public interface Subscription extends AutoCloseable {
    /**
     * Stops the consumer, and passes the events that it has not handled to the rest of its group. It waits up to 30 s for
     * the event in hand, unless it is called by the handler. A second call does nothing.
     */
    @Override
    void close();
}
