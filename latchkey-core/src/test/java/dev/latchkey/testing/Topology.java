package dev.latchkey.testing;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Locks;
import java.util.List;

/** Running, empty Redis servers and the way to get locks from them: all that the contract suite needs to know. */
public interface Topology extends AutoCloseable {
    Locks connect(Settings settings);

    /** The servers that take writes. Tests read and delete keys on them, and freeze them all for an outage. */
    List<LocalRedis> primaries();

    default String keyOf(String lockName) {
        return "lock:" + lockName;
    }

    /** On how many servers a lock's key must be for the lock to be held. */
    default int copiesOfALock() {
        return 1;
    }

    @Override
    default void close() {
        primaries().forEach(LocalRedis::close);
    }
}
