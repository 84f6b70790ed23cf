package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.lock.LockListener;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/**
 * The lock options of both builders: their defaults and their ranges. Each is checked as it is set, and is documented on the
 * builders' method of the same name. Not thread-safe.
 */
public final class LockOptions {
    private static final Duration SHORTEST_RENEWED_LEASE = Duration.ofMillis(100);

    private Duration lease = Duration.ofSeconds(30);
    private Optional<Duration> maxLease = Optional.empty();
    private Optional<Duration> maxHold = Optional.empty();
    private Duration timeout = Duration.ofSeconds(3);
    private Duration shutdownWait = Duration.ofSeconds(30);
    private KeyLayout layout = KeyLayout.STRING;
    private Optional<String> keyPrefix = Optional.empty();
    private Optional<LockListener> listener = Optional.empty();

    /** Sets the length of a renewed lease. */
    public void lease(Duration length) {
        lease = Require.between("The lease", length, SHORTEST_RENEWED_LEASE, LeaseSettings.LONGEST);
    }

    /** Sets the longest lease of a quorum. */
    public void maxLease(Duration length) {
        maxLease = Optional.of(Require.between("maxLease", length, SHORTEST_RENEWED_LEASE, LeaseSettings.LONGEST));
    }

    /** Sets the time after which a lease ends as a loss. */
    public void maxHold(Duration limit) {
        maxHold = Optional.of(Require.between("maxHold", limit, LeaseSettings.SHORTEST, Duration.ofDays(3650)));
    }

    /** Sets the timeout of one call. */
    public void timeout(Duration limit) {
        timeout = Require.between("The timeout", limit, LeaseSettings.SHORTEST, Duration.ofHours(1));
    }

    /** Sets for how long a closing client waits for open leases. */
    public void shutdownWait(Duration wait) {
        shutdownWait = Require.between("shutdownWait", wait, Duration.ZERO, Duration.ofDays(1));
    }

    /** Sets whether keys are stored as Redisson stores them. */
    public void redissonCompatible(boolean compatible) {
        layout = compatible ? KeyLayout.REDISSON : KeyLayout.STRING;
    }

    /** Sets a key prefix in place of the layout's usual one. */
    public void keyPrefix(String prefix) {
        keyPrefix = Optional.of(Require.text("The key prefix", prefix, 0, LockNames.MAX_LENGTH));
    }

    /** Sets the listener. */
    public void lockListener(LockListener newListener) {
        listener = Optional.of(Objects.requireNonNull(newListener, "The listener is null."));
    }

    /** Returns the settings of locks on a primary. */
    public LockSettings forPrimary() {
        return settings(LeaseSettings.LONGEST);
    }

    /** Returns the settings of locks on a quorum, or throws if the lease is longer than the maximum lease. */
    public LockSettings forQuorum() {
        Duration longest = maxLease.orElse(lease);
        if (longest.compareTo(lease) < 0) {
            throw new IllegalArgumentException("The lease of " + Require.spell(lease) + " is longer than maxLease, "
                    + Require.spell(longest) + ". Shorten one or raise the other.");
        }
        return settings(longest);
    }

    private LockSettings settings(Duration longestLease) {
        return new LockSettings(
                new LeaseSettings(lease, longestLease, maxHold, timeout),
                layout,
                keyPrefix.orElse(layout.usualPrefix()),
                keyPrefix.map(layout::registryKey).orElse(""),
                listener,
                shutdownWait);
    }
}
