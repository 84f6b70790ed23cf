package dev.latchkey.internal.redis.deployment;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.ServerKeys;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.threads.Scheduler;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Lets the clients of a server agree on its {@link GracePeriod}, through the marker key of {@code grace.lua}. */
final class GraceAgreement {
    /** A live client takes up to 1.5 s to give up on a silent server, and then has to dial and put back what it holds. */
    private static final long FULL_MILLIS = 2_500;

    /** The least that a young server gets. It may only just have come within reach of the other clients. */
    private static final long LEAST_MILLIS = 1_500;

    private static final Script GRACE = Script.beside(GraceAgreement.class, "grace.lua");
    private static final Set<String> NOT_SERVING = Set.of("LOADING", "BUSY", "CLUSTERDOWN", "NOREPLICAS");

    private GraceAgreement() {}

    /**
     * Starts the server's grace period, or learns of the one that another client has started.
     *
     * @param replacesAnother whether this client has used another incarnation in this one's place
     */
    static CompletableFuture<GracePeriod> join(
            Connection connection,
            Topology.MarkerPlace place,
            ServerInfo info,
            boolean replacesAnother,
            Scheduler scheduler) {
        long millisWithoutMarker = millisWithoutMarker(info, replacesAnother);
        Command command = GRACE.eval(
                List.of(ServerKeys.marker(place.slot(), place.nodeId())),
                info.runId(),
                info.promotionId(),
                FULL_MILLIS,
                millisWithoutMarker,
                replacesAnother ? 1 : 0);
        return connection.send(command).handle((reply, error) -> {
            long now = scheduler.nowNanos();
            if (error == null) {
                return new GracePeriod(now, now + MILLISECONDS.toNanos((Long) reply.get(0)), (Long) reply.get(1));
            }
            ErrorReply errorReply = ErrorReply.of(error);
            if (errorReply == null || errorReply.isInconclusive() || NOT_SERVING.contains(errorReply.code())) {
                throw new CompletionException(error);
            }
            // The marker's slot is moving, or the user may not touch it. This client keeps a grace period of its own.
            return new GracePeriod(now, now + MILLISECONDS.toNanos(millisWithoutMarker), Long.MAX_VALUE);
        });
    }

    /** Returns the grace period of a server that has no marker. A first start looks like a restart without data. */
    static long millisWithoutMarker(ServerInfo info, boolean replacesAnother) {
        if (replacesAnother || !info.promotionId().equals("-")) {
            return FULL_MILLIS;
        }
        long restMillis = FULL_MILLIS - NANOSECONDS.toMillis(info.uptimeNanos());
        return info.isKnownToBeNew() || restMillis <= 0 ? 0 : Math.max(LEAST_MILLIS, restMillis);
    }
}
