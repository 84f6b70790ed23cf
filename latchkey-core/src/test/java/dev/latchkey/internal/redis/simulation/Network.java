package dev.latchkey.internal.redis.simulation;

import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.Server;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** Turns dials into sockets, and keeps those that the client has yet to close. */
final class Network implements Socket.Weather {
    private final World world;
    private final Deployment deployment;
    private final Scripts scripts;
    private final int mostLatencyMillis;
    private final List<Socket> sockets = new ArrayList<>();
    private final Map<Integer, Long> unreachableUntilNanos = new HashMap<>();
    private long stormUntilNanos;
    private int dials;

    Network(Deployment deployment, Scripts scripts) {
        this.world = deployment.world;
        this.deployment = deployment;
        this.scripts = scripts;
        this.mostLatencyMillis = world.pick(List.of(1, 1, 3, 15));
    }

    Server address(int port) {
        return new Address(this, port);
    }

    List<Socket> sockets() {
        sockets.removeIf(Socket::isReleased);
        return sockets;
    }

    /** For this long, faults hit many of the scripts that pass. */
    void storm(long nanos) {
        stormUntilNanos = Math.max(stormUntilNanos, world.now() + nanos);
    }

    /** For this long, dials to the node hang. */
    void hangDials(Node node, long nanos) {
        unreachableUntilNanos.merge(node.port, world.now() + nanos, Math::max);
    }

    @Override
    public long latencyNanos() {
        return 20_000 + world.between(0, mostLatencyMillis);
    }

    @Override
    public boolean strikes() {
        return world.now() < stormUntilNanos && world.oneIn(5);
    }

    @Override
    public void publish(Node from, String message) {
        for (Socket socket : sockets()) {
            Node to = socket.node();
            if (socket.isSubscribed() && (to == from || !(from.isIsolated() || to.isIsolated()))) {
                socket.push(message);
            }
        }
    }

    private <C> CompletableFuture<C> dial(int port, Duration timeout, Class<C> type) {
        CompletableFuture<C> dial = new CompletableFuture<>();
        Node node = deployment.nodeAt(port);
        long hangNanos = unreachableUntilNanos.getOrDefault(node.port, 0L) - world.now();
        long nanos = Math.max(0, hangNanos) + 2 * latencyNanos();
        if (nanos >= timeout.toNanos() || (hangNanos > 0 && world.oneIn(2))) {
            world.reach(Milestone.DIAL_TIMED_OUT);
            world.after(timeout.toNanos(), () -> dial.completeExceptionally(new TimeoutException()));
            return dial;
        }
        world.after(nanos, () -> {
            if (node.isUp()) {
                Socket socket = new Socket(++dials, deployment, scripts, node, this);
                sockets.add(socket);
                dial.complete(type.cast(socket));
            } else {
                dial.completeExceptionally(new ConnectException("Connection refused"));
            }
        });
        return dial;
    }

    private record Address(Network network, int port) implements Server {
        @Override
        public String name() {
            return "Redis at sim:" + port;
        }

        @Override
        public boolean isAddressKnown() {
            return true;
        }

        @Override
        public String host() {
            return "sim";
        }

        @Override
        public Server sibling(String host, int port) {
            return network.address(port);
        }

        @Override
        public CompletableFuture<Connection> dial(Duration timeout) {
            return network.dial(port, timeout, Connection.class);
        }

        @Override
        public CompletableFuture<Connection.PubSub> dialPubSub(Duration timeout) {
            return network.dial(port, timeout, Connection.PubSub.class);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Address address && address.port == port;
        }

        /** The client keeps servers in hash maps, whose order must be the same in every JVM. */
        @Override
        public int hashCode() {
            return port;
        }

        @Override
        public String toString() {
            return name();
        }
    }
}
