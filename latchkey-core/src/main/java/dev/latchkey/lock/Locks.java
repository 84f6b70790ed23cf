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
     * Ends this client's leases as losses and frees them, fails its waiters with {@link IllegalStateException}, and
     * stops its threads and connections. A second call does nothing.
     */
    @Override
    void close();
}
