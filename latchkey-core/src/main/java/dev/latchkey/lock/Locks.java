package dev.latchkey.lock;

import java.util.Arrays;
import java.util.Collection;

/** A client that hands out locks by name. It is safe for many threads; an application needs one. */
public interface Locks extends AutoCloseable {
    /**
     * Returns a handle on the lock of this name, without calling Redis. Handles are cheap, and all handles of one name
     * are the same lock.
     *
     * @param name any text of 1 to 1,024 characters
     * @throws IllegalArgumentException if the name is empty, too long or not valid Unicode
     */
    DistributedLock lock(String name);

    /**
     * Returns a handle on several locks that are taken all or none, without calling Redis.
     *
     * @param names 1 to 1,000 names, in any order; one that comes twice counts once
     */
    MultiLock lockAll(Collection<String> names);

    /** As {@link #lockAll(Collection)}. */
    default MultiLock lockAll(String... names) {
        return lockAll(Arrays.asList(names));
    }

    /**
     * Refuses new acquisitions and fails the waiters, with {@link IllegalStateException}, and then waits for the open
     * leases, which stay renewed. Fenced and stock calls work meanwhile and afterwards. Call it before shutting down
     * anything that holders need.
     *
     * <p>Leases that this thread took with a blocking call are freed at once, as losses. Any other that is still open
     * when the builder's {@code shutdownWait} has passed since the first call is reported lost, and its key is left to
     * expire. An interrupt does not end the wait, and stays set.
     */
    void drain();

    /** Does what {@link #drain} does, and then stops this client's threads and connections. A second call does nothing. */
    @Override
    void close();
}
