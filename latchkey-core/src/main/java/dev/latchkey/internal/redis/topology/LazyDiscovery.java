package dev.latchkey.internal.redis.topology;

import dev.latchkey.RedisUnavailableException;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.DaemonThreads;
import dev.latchkey.internal.threads.Signal;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats the {@link Discovery} on a thread of its own until Redis answers. Until then there is no primary. */
public final class LazyDiscovery implements TopologySource {
    private static final Logger LOG = LoggerFactory.getLogger(LazyDiscovery.class);
    private static final long PAUSE_MILLIS = 500;
    private static final Undiscovered SILENT = new Undiscovered(Failure.unavailable(
            "Redis has not answered since this client started, so check the address and the network."));

    private final Discovery discovery;
    private final Signal closed = new Signal();
    private volatile Topology current = SILENT;

    private record Undiscovered(Failure failure) implements Topology {
        @Override
        public Optional<Failure> undiscovered() {
            return Optional.of(failure);
        }

        @Override
        public Server primaryOf(int slot) {
            throw failure.toException();
        }

        @Override
        public Set<Server> primaries() {
            return Set.of();
        }

        @Override
        public Sharding sharding() {
            return Sharding.UNDISCOVERED;
        }
    }

    /** The search starts with {@link #watch}. */
    public LazyDiscovery(Discovery discovery) {
        this.discovery = discovery;
    }

    @Override
    public Topology get() {
        return current;
    }

    @Override
    public void watch(Runnable onUpdate) {
        DaemonThreads.create("latchkey-connect", () -> search(onUpdate)).start();
    }

    private void search(Runnable onUpdate) {
        do {
            Topology found;
            try {
                found = discovery.discover();
            } catch (RuntimeException e) {
                noteFailure(e);
                closed.await(PAUSE_MILLIS);
                continue;
            }
            adopt(found, onUpdate);
            return;
        } while (!closed.isRaised());
    }

    private void noteFailure(RuntimeException e) {
        Failure.Kind kind = e instanceof RedisUnavailableException ? Failure.Kind.UNAVAILABLE : Failure.Kind.REJECTED;
        Failure latest = new Failure(kind, Objects.toString(e.getMessage()), false, e.getCause());
        String before = current.undiscovered().orElseThrow().message();
        current = new Undiscovered(latest);
        if (!before.equals(latest.message()) && !closed.isRaised()) {
            LOG.warn("{} Calls fail until that is cured, and the client keeps trying.", latest.message());
        }
    }

    /** The topology is published before the check, so that either this method or {@link #close} closes it. */
    private void adopt(Topology found, Runnable onUpdate) {
        boolean hadFailed = !SILENT.equals(current);
        current = found;
        if (closed.isRaised()) {
            found.close();
            return;
        }
        if (hadFailed) {
            LOG.info("Redis has answered.");
        }
        onUpdate.run();
        found.watch(onUpdate);
    }

    @Override
    public void close() {
        closed.raise();
        current.close();
    }
}
