package dev.latchkey.internal.lease;

import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Spinner;
import dev.latchkey.lock.LockListener;
import java.util.Optional;

/** The settings and services that all leases and waits of one client share. Each is safe for many threads. */
public record ClientContext(
        LeaseSettings settings,
        OwnerIds owners,
        Scheduler scheduler,
        Callbacks callbacks,
        Spinner spinner,
        ListenerDispatcher<LockListener> listener,
        Shutdown shutdown) {
    /** Creates the context of a new client. */
    public static ClientContext create(
            LeaseSettings settings, Optional<LockListener> listener, Scheduler scheduler, Callbacks callbacks) {
        return new ClientContext(
                settings,
                new OwnerIds(),
                scheduler,
                callbacks,
                new Spinner(),
                new ListenerDispatcher<>(listener, callbacks),
                new Shutdown());
    }
}
