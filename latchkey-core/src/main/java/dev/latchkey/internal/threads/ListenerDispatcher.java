package dev.latchkey.internal.threads;

import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A user's listener, if there is one, kept off the I/O and timer threads and from failing the call it hears of. */
public record ListenerDispatcher<L>(Optional<L> listener, Executor callbacks) {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerDispatcher.class);

    /** Tells the listener on this thread, which must be a caller's or a callback thread. */
    public void tell(Consumer<L> news) {
        try {
            listener.ifPresent(news);
        } catch (Throwable e) { // Even an Error must not stop a granted lease from reaching its caller.
            LOG.warn("A listener threw an exception.", e);
        }
    }

    /** Tells the listener on a callback thread. */
    public void tellLater(Consumer<L> news) {
        if (listener.isPresent()) {
            callbacks.execute(() -> tell(news));
        }
    }
}
