package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.connection.FakeConnection;
import dev.latchkey.internal.redis.connection.FakeServer;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.SingleAddress;
import dev.latchkey.internal.threads.VirtualScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A real {@link ScriptRunner} in virtual time, over connections on which the test plays the server. */
final class FakeRedis {
    static final Duration TIMEOUT = Duration.ofSeconds(4);
    static final Script SCRIPT = Script.beside(Script.class, "envelope.lua");

    private static final Server PRIMARY = new FakeServer("primary", 6379);

    final VirtualScheduler clock = new VirtualScheduler();
    final List<FakeConnection> connections = new ArrayList<>();
    final ScriptRunner runner;

    /** What later connections find. */
    GracePeriod grace = GracePeriod.NONE;

    int replicas;
    Supplier<ReplicaPolicy> policy = () -> new ReplicaPolicy.Strict(replicas);

    FakeRedis() {
        Router router = new SingleAddress(PRIMARY, Sharding.NONE);
        runner = new ScriptRunner(new Routes((server, timeout) -> open(), () -> router, clock, TIMEOUT));
    }

    private CompletableFuture<ExaminedConnection> open() {
        connections.add(new FakeConnection());
        return CompletableFuture.completedFuture(new ExaminedConnection(
                connection(), new Incarnation(PRIMARY, "", ServerInfo.DENIED, grace, policy.get(), false)));
    }

    FakeConnection connection() {
        return connections.get(connections.size() - 1);
    }

    /** Returns all commands so far, on all connections. */
    List<FakeConnection.Sent> sent() {
        return connections.stream().flatMap(open -> open.sent.stream()).toList();
    }

    FakeConnection.Sent last() {
        return sent().get(sent().size() - 1);
    }

    /** Cuts the connection, and waits until the calls on it have been sent again. */
    void cut() {
        var unused = connection().close();
        clock.advance(Duration.ofMillis(100));
    }
}
