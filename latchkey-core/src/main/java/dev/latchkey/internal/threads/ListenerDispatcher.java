package dev.latchkey.internal.threads;

import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls a user's listener, if there is one, never on an I/O or timer thread. Its exceptions are only logged. */
public record ListenerDispatcher<L>(Optional<L> listener, Executor callbacks) {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerDispatcher.class);

    /** Tells the listener on this thread, which must be a caller's or a callback thread. */
    public void tell(Consumer<L> event) {
        try {
            listener.ifPresent(event);
        } catch (Throwable e) { // Even an Error must not stop a granted lease from reaching its caller.
            LOG.warn("A listener threw an exception.", e);
        }
    }

    /** Tells the listener on a callback thread. */
    public void tellLater(Consumer<L> event) {
        if (listener.isPresent()) {
            callbacks.execute(() -> tell(event));
        }
    }
}
