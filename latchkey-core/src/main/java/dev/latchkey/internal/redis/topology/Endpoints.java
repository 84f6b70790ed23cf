package dev.latchkey.internal.redis.topology;

import dev.latchkey.internal.redis.connection.Server;
import java.util.List;
import java.util.Optional;

/** The addresses that the user gave, and the driver behind them. Closing it ends the driver's threads. */
public interface Endpoints extends AutoCloseable {
    /**
     * Returns the servers to try first, or all those of a quorum. It may block.
     *
     * @throws LatchkeyException naming the cause, if they have to be fetched and cannot be
     */
    List<Server> seeds();

    /** Returns the group, if the address is that of Sentinels. */
    Optional<SentinelGroup> sentinelGroup();

    /**
     * A primary with its replicas, and the Sentinels that watch them.
     *
     * @param template is never dialled: the primary is its {@link Server#sibling}
     */
    record SentinelGroup(String name, List<Server> sentinels, Server template) {}

    @Override
    void close();
}
