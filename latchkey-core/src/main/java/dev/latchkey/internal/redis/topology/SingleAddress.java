package dev.latchkey.internal.redis.topology;

import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.connection.Server;
import java.util.Set;

/** One address, which always leads to the primary: a single server, a proxy, or a name that a provider moves. */
public record SingleAddress(Server server, Sharding sharding) implements Topology {
    @Override
    public boolean isOneAddress() {
        return true;
    }

    @Override
    public Server primaryOf(int slot) {
        return server;
    }

    @Override
    public Set<Server> primaries() {
        return Set.of(server);
    }
}
