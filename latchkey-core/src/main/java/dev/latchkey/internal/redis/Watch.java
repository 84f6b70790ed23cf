package dev.latchkey.internal.redis;

import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A connection to one primary that carries no calls, and so can be impatient: it gives up on a silent server after about
 * a second, whatever the client's timeout. That lets even an idle client meet a new server within its {@link GracePeriod}. Its
 * heartbeat is {@code INFO}, which keeps the incarnation's replicas and eviction policy up to date.
 */
final class Watch {
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private static final int BEATS_PER_FULL_INFO = 4;
    private static final int BEATS_PER_REDIAL = 6;

    final ReconnectingConnection<Wire> link;

    private final Examiner examiner;
    private final Topology topology;
    private final Scheduler scheduler;
    private final Runnable onDoubt;
    private final AtomicInteger beats = new AtomicInteger();

    /** The task runs when what the client holds must be checked although no new incarnation has been met. */
    Watch(Server server, Examiner examiner, Topology topology, Scheduler scheduler, Runnable onDoubt) {
        this.examiner = examiner;
        this.topology = topology;
        this.scheduler = scheduler;
        this.onDoubt = onDoubt;
        this.link = new ReconnectingConnection<>(
                timeout -> dial(server, timeout), Wire::connection, this::beat, scheduler, PATIENCE, topology::suspect);
    }

    private CompletableFuture<Wire> dial(Server server, Duration timeout) {
        long nanos = Math.max(timeout.toNanos(), examiner.roundTrip.dialNanos());
        return examiner.open(server, Duration.ofNanos(nanos)).thenApply(wire -> {
            if (wire.incarnation().id().isEmpty() && beats.get() > 0) {
                onDoubt.run(); // Without INFO, any reconnect may be a restart.
            }
            return wire;
        });
    }

    private CompletionStage<?> beat(Wire wire) {
        boolean full = beats.incrementAndGet() % BEATS_PER_FULL_INFO == 0;
        topology.consult(wire.incarnation().server, wire.connection());
        var commands = wire.connection().async();
        if (wire.incarnation().id().isEmpty()) {
            return commands.ping();
        }
        long sentNanos = scheduler.nowNanos();
        return (full ? commands.info() : commands.info("replication")).thenAccept(text -> look(wire, text, sentNanos));
    }

    private void look(Wire wire, String text, long sentNanos) {
        examiner.roundTrip.note(scheduler.nowNanos() - sentNanos);
        Incarnation incarnation = wire.incarnation();
        ServerInfo info = incarnation.info().updatedBy(text);
        if (info.isReplica()) {
            topology.suspect();
        }
        // A former primary's address may lead to its successor by now.
        if (info.isReplica()
                || !info.continues(incarnation.info())
                || !incarnation.equals(examiner.latestAt(incarnation.server))) {
            link.drop(wire);
            return;
        }
        incarnation.replicas.observe(info, sentNanos);
        if (incarnation.update(info)) {
            onDoubt.run();
        }
        // A lost replica may have been promoted. A plain address leads to it only on a new connection.
        if (topology.isOneAddress() && incarnation.replicas.isUnreplicated() && beats.get() % BEATS_PER_REDIAL == 0) {
            link.drop(wire);
        }
    }
}
