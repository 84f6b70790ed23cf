package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.internal.threads.DaemonThreads;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A deployment that is looked for in the background until it answers. Until then it has no primary. */
final class LateTopology implements Topology {
    private static final Logger LOG = LoggerFactory.getLogger(LateTopology.class);
    private static final long PAUSE_MILLIS = 500;
    private static final Failure SILENT = Failure.unavailable(
            "Redis has not answered since this client started, so check the address and the network.");

    private final Discovery discovery;
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private volatile Topology found = new Fixed(Server.CLIENTS_OWN, Sharding.UNDISCOVERED);
    private volatile @Nullable Failure failure = SILENT;

    LateTopology(Discovery discovery) {
        this.discovery = discovery;
    }

    @Override
    public void watch(Runnable onUpdate) {
        DaemonThreads.create("latchkey-connect", () -> search(onUpdate)).start();
    }

    private void search(Runnable onUpdate) {
        do {
            try {
                adopt(discovery.discover(), onUpdate);
                return;
            } catch (RuntimeException e) {
                Failure.Kind kind =
                        e instanceof RedisUnavailableException ? Failure.Kind.UNAVAILABLE : Failure.Kind.REJECTED;
                note(new Failure(kind, Objects.toString(e.getMessage()), false, e.getCause()));
            }
        } while (!closed.copy()
                .completeOnTimeout(false, PAUSE_MILLIS, MILLISECONDS)
                .join());
    }

    private void note(Failure latest) {
        Failure before = failure;
        failure = latest;
        if (before != null && !before.message().equals(latest.message()) && !closed.isDone()) {
            LOG.warn("{} Calls fail until that is cured, and the client keeps trying.", latest.message());
        }
    }

    private void adopt(Topology topology, Runnable onUpdate) {
        found = topology;
        if (closed.isDone()) {
            topology.close();
            return;
        }
        if (!SILENT.equals(failure)) {
            LOG.info("Redis has answered.");
        }
        failure = null;
        onUpdate.run();
        topology.watch(onUpdate);
    }

    @Override
    public Optional<Failure> undiscovered() {
        return Optional.ofNullable(failure);
    }

    @Override
    public Server primaryOf(int slot) {
        return found.primaryOf(slot);
    }

    @Override
    public Set<Server> primaries() {
        return failure == null ? found.primaries() : Set.of();
    }

    @Override
    public Sharding sharding() {
        return found.sharding();
    }

    @Override
    public boolean isOneAddress() {
        return found.isOneAddress();
    }

    @Override
    public void suspect() {
        found.suspect();
    }

    @Override
    public Optional<Server> redirect(Server from, String errorReply) {
        return found.redirect(from, errorReply);
    }

    @Override
    public CompletableFuture<Home> home(Server primary, StatefulRedisConnection<byte[], byte[]> connection) {
        return found.home(primary, connection);
    }

    @Override
    public void consult(Server primary, StatefulRedisConnection<byte[], byte[]> connection) {
        found.consult(primary, connection);
    }

    @Override
    public int successors(Server primary, boolean hasReplicated) {
        return found.successors(primary, hasReplicated);
    }

    @Override
    public long confirmedNanos(Server primary) {
        return found.confirmedNanos(primary);
    }

    @Override
    public Optional<String> missingProtection(Server primary) {
        return found.missingProtection(primary);
    }

    @Override
    public void close() {
        closed.complete(true);
        found.close();
    }
}
