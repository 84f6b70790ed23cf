package dev.latchkey.lock;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A held lock as it was at one moment, for an operator's eyes. It may have changed hands since. */
public interface HeldLock {
    /** Returns the lock's name, without the key prefix. */
    String name();

    /**
     * Returns the holder's id on one line. Latchkey's ids end with {@code pid@host}; any other reads {@code another
     * program (…)}.
     */
    String holder();

    /** Returns what was left of the lease, or nothing if another program has written a key that never expires. */
    Optional<Duration> timeLeft();

    /**
     * Returns the ids of the first 1,000 waiting clients, in turn. A client has one place however many of its threads
     * wait, and the holder's own client and other programs may wait without one.
     */
    List<String> waiters();

    /**
     * Removes the lock from this holder, and from none that took it after this sighting was returned.
     *
     * <p>Another program may write the same key for each of its holds, as a Redisson thread does. Its holds are told
     * apart by when the key expires, so one that has renewed its key counts as gone: look again. If the key never
     * expires, they cannot be told apart.
     *
     * @return false if this holder has gone already
     * @throws dev.latchkey.OutcomeUnknownException if Redis did not answer; it is safe to call again
     */
    boolean forceUnlock();

    /**
     * As {@link #forceUnlock()}, but another program counts as the same holder for as long as its key has the same content.
     * So this removes one that keeps renewing, and also a later hold for which it wrote the same key.
     *
     * @return false if this holder has gone already
     * @throws dev.latchkey.OutcomeUnknownException if Redis did not answer
     */
    boolean forceUnlockEvenIfRenewed();
}
