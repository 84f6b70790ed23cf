package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.lock.LockListener;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/**
 * A client's settings for its locks.
 *
 * @param lease the length of a renewed lease
 * @param chosenPrefix empty for the layout's usual one
 * @param maxHold after which a lease ends as a loss
 * @param timeout for one call to Redis
 * @param shutdownWait for how long a closing client waits for open leases
 */
public record LockSettings(
        Duration lease,
        Optional<String> chosenPrefix,
        Optional<Duration> maxHold,
        Duration timeout,
        Layout layout,
        Optional<LockListener> listener,
        Duration shutdownWait) {
    static final int MAX_NAME_LENGTH = 1024;
    static final Duration SHORTEST = Duration.ofMillis(10);
    static final Duration LONGEST = Duration.ofDays(30);

    private static final Duration SHORTEST_RENEWED_LEASE = Duration.ofMillis(100);
    private static final Duration SHORTEST_RENEWAL_TIMEOUT = Duration.ofMillis(250);

    /** What a builder starts from. */
    public static final LockSettings DEFAULTS = new LockSettings(
            Duration.ofSeconds(30),
            Optional.empty(),
            Optional.empty(),
            Duration.ofSeconds(3),
            Layout.STRING,
            Optional.empty(),
            Duration.ofSeconds(30));

    /** Refuses a setting that is out of range. */
    public LockSettings {
        checkedLease("The lease", lease);
        chosenPrefix.ifPresent(prefix -> Require.text("The key prefix", prefix, 0, MAX_NAME_LENGTH));
        maxHold.ifPresent(limit -> Require.between("maxHold", limit, SHORTEST, Duration.ofDays(3650)));
        Require.between("The timeout", timeout, SHORTEST, Duration.ofHours(1));
        Require.between("shutdownWait", shutdownWait, Duration.ZERO, Duration.ofDays(1));
    }

    /** Returns the duration if it can be the length of a renewed lease. */
    public static Duration checkedLease(String what, Duration lease) {
        return Require.between(what, lease, SHORTEST_RENEWED_LEASE, LONGEST);
    }

    /** Returns these settings with another lease. */
    public LockSettings withLease(Duration newLease) {
        return new LockSettings(newLease, chosenPrefix, maxHold, timeout, layout, listener, shutdownWait);
    }

    /** Returns these settings with another key prefix. */
    public LockSettings withKeyPrefix(String newPrefix) {
        return new LockSettings(
                lease,
                Optional.of(Objects.requireNonNull(newPrefix, "The key prefix is null.")),
                maxHold,
                timeout,
                layout,
                listener,
                shutdownWait);
    }

    /** Returns these settings with a limit on holds. */
    public LockSettings withMaxHold(Duration limit) {
        return new LockSettings(
                lease,
                chosenPrefix,
                Optional.of(Objects.requireNonNull(limit, "maxHold is null.")),
                timeout,
                layout,
                listener,
                shutdownWait);
    }

    /** Returns these settings with another timeout. */
    public LockSettings withTimeout(Duration newTimeout) {
        return new LockSettings(lease, chosenPrefix, maxHold, newTimeout, layout, listener, shutdownWait);
    }

    /** Returns these settings with another layout. */
    public LockSettings withLayout(Layout newLayout) {
        return new LockSettings(lease, chosenPrefix, maxHold, timeout, newLayout, listener, shutdownWait);
    }

    /** Returns these settings with a listener. */
    public LockSettings withListener(LockListener newListener) {
        Objects.requireNonNull(newListener, "The listener is null.");
        return new LockSettings(lease, chosenPrefix, maxHold, timeout, layout, Optional.of(newListener), shutdownWait);
    }

    /** Returns these settings with another wait at shutdown. */
    public LockSettings withShutdownWait(Duration wait) {
        return new LockSettings(lease, chosenPrefix, maxHold, timeout, layout, listener, wait);
    }

    String keyPrefix() {
        return chosenPrefix.orElse(layout.usualPrefix);
    }

    /** Returns the key of the Spring Integration registry that the chosen prefix would match, or else "". */
    String registryKey() {
        return chosenPrefix
                .filter(prefix -> layout == Layout.STRING && prefix.endsWith(":"))
                .map(prefix -> prefix.substring(0, prefix.length() - 1))
                .orElse("");
    }

    /** Returns a timeout short enough to give up on a silent connection and renew over a new one in time. */
    Duration renewalTimeout() {
        Duration quarter = lease.dividedBy(4);
        Duration wanted = quarter.compareTo(timeout) < 0 ? quarter : timeout;
        return wanted.compareTo(SHORTEST_RENEWAL_TIMEOUT) > 0 ? wanted : SHORTEST_RENEWAL_TIMEOUT;
    }
}
