package dev.latchkey.internal.redis.deployment;

import dev.latchkey.internal.redis.ExaminedConnection;
import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.Incarnation;
import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Watches one primary for restarts, promotions and changes of its replicas and eviction policy, with {@code INFO} as its
 * heartbeat. Its connection carries no calls, so it can give up on a silent server after about a second, whatever the
 * client's timeout. That lets even an idle client meet a new server within its {@link GracePeriod}.
 */
final class PrimaryMonitor {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final int BEATS_PER_FULL_INFO = 4;
    private static final int BEATS_PER_REDIAL = 6;
    private static final Command INFO = Command.of(Command.Name.INFO);
    private static final Command INFO_REPLICATION = Command.of(Command.Name.INFO, "replication");

    private final ReconnectingConnection<ExaminedConnection> connection;
    private final ServerExaminer examiner;
    private final Topology topology;
    private final Scheduler scheduler;
    private final Runnable onPossibleLoss;
    private final AtomicInteger beats = new AtomicInteger();

    /** The task runs when the server may have lost data, although no new incarnation has been met. */
    PrimaryMonitor(
            Server server, ServerExaminer examiner, Topology topology, Scheduler scheduler, Runnable onPossibleLoss) {
        this.examiner = examiner;
        this.topology = topology;
        this.scheduler = scheduler;
        this.onPossibleLoss = onPossibleLoss;
        this.connection = new ReconnectingConnection<>(
                timeout -> dial(server, timeout),
                ExaminedConnection::connection,
                this::beat,
                scheduler,
                TIMEOUT,
                topology::suspect);
    }

    void start() {
        connection.start();
    }

    void dropPredecessorOf(Incarnation successor) {
        connection.dropIf(open -> !open.incarnation().equals(successor));
    }

    CompletableFuture<?> close() {
        return connection.close();
    }

    private CompletableFuture<ExaminedConnection> dial(Server server, Duration timeout) {
        long nanos = Math.max(timeout.toNanos(), examiner.roundTrip().dialNanos());
        return examiner.open(server, Duration.ofNanos(nanos)).thenApply(open -> {
            if (open.incarnation().id().isEmpty() && beats.get() > 0) {
                onPossibleLoss.run(); // Without INFO, any reconnect may be a restart.
            }
            return open;
        });
    }

    private CompletionStage<?> beat(ExaminedConnection open) {
        boolean full = beats.incrementAndGet() % BEATS_PER_FULL_INFO == 0;
        topology.onHeartbeat(open.incarnation().server(), open.connection());
        if (open.incarnation().id().isEmpty()) {
            return open.connection().ping();
        }
        long sentNanos = scheduler.nowNanos();
        return open.connection()
                .sendForText(full ? INFO : INFO_REPLICATION)
                .thenAccept(text -> observe(open, text, sentNanos));
    }

    private void observe(ExaminedConnection open, String text, long sentNanos) {
        examiner.roundTrip().sample(scheduler.nowNanos() - sentNanos);
        Incarnation incarnation = open.incarnation();
        ServerInfo info = incarnation.info().updatedBy(text);
        if (info.isReplica()) {
            topology.suspect();
        }
        // A former primary's address may lead to its successor by now.
        if (info.isReplica()
                || !info.continues(incarnation.info())
                || !incarnation.equals(examiner.latestAt(incarnation.server()))) {
            connection.drop(open);
            return;
        }
        incarnation.replicas().observe(info, sentNanos);
        if (incarnation.update(info)) {
            onPossibleLoss.run();
        }
        // A lost replica may have been promoted. A plain address leads to it only on a new connection.
        if (topology.isOneAddress() && incarnation.replicas().isUnreplicated() && beats.get() % BEATS_PER_REDIAL == 0) {
            connection.drop(open);
        }
    }
}
