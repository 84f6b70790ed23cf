package dev.latchkey.internal.lock;

import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.lock.LockListener;
import java.time.Duration;
import java.util.Optional;

/**
 * A client's settings for its locks, as {@link LockOptions} has checked and completed them.
 *
 * @param registryKey of the Spring Integration registry whose waiters a release wakes, or else ""
 * @param shutdownWait for how long a closing client waits for open leases
 */
public record LockSettings(
        LeaseSettings leases,
        KeyLayout layout,
        String keyPrefix,
        String registryKey,
        Optional<LockListener> listener,
        Duration shutdownWait) {}
