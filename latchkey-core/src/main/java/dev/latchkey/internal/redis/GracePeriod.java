package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * The time after a restart or a promotion in which a server grants no lock and takes no order, so that clients who
 * remember more than it does can speak first. Clients agree on its end through a key, and each holds its own calls back.
 *
 * @param noticedNanos when this client first met the server
 * @param endNanos the end by this client's clock, which errs on the late side
 * @param endMillis the end by the server's clock
 */
public record GracePeriod(long noticedNanos, long endNanos, long endMillis) {
    /** For a server that is not examined for restarts. */
    static final GracePeriod NONE = new GracePeriod(0, 0, 0);

    /** A live client takes up to 1.5 s to give up on a silent server, and then has to dial and speak. */
    private static final long MILLIS = 2_500;

    /** A server that has only just come within reach gives those clients this long at least, if it gives them any. */
    private static final long LEAST_MILLIS = 1_500;

    private static final Script GRACE = Script.beside(GracePeriod.class, "grace.lua");
    private static final Set<String> NOT_SERVING = Set.of("LOADING", "BUSY", "CLUSTERDOWN", "NOREPLICAS");

    /** Returns whether the grace had yet to end at this time. */
    public boolean covers(long nanos) {
        return nanos < endNanos;
    }

    /**
     * Starts the server's grace, or learns of the one that another client has started.
     *
     * @param replacesAnother whether this client has used another incarnation in this one's place
     */
    static CompletableFuture<GracePeriod> agree(
            StatefulRedisConnection<byte[], byte[]> connection,
            Topology.Home home,
            ServerInfo info,
            boolean replacesAnother,
            Scheduler scheduler) {
        long unmarkedMillis = unmarkedMillis(info, replacesAnother);
        byte[][] arguments = Stream.of(
                        info.runId(), info.promotionId(), MILLIS, unmarkedMillis, replacesAnother ? 1 : 0, "NONE")
                .map(argument -> argument.toString().getBytes(UTF_8))
                .toArray(byte[][]::new);
        byte[][] keys = {ServerKeys.marker(home.slot(), home.nodeId())};
        return connection
                .async()
                .<List<Object>>eval(GRACE.source(), ScriptOutputType.MULTI, keys, arguments)
                .toCompletableFuture()
                .handle((reply, error) -> {
                    long now = scheduler.nowNanos();
                    if (error == null) {
                        return new GracePeriod(
                                now, now + MILLISECONDS.toNanos((Long) reply.get(0)), (Long) reply.get(1));
                    }
                    ErrorReply errorReply = ErrorTranslator.errorReply(error);
                    if (errorReply == null || errorReply.isInconclusive() || NOT_SERVING.contains(errorReply.code())) {
                        throw new CompletionException(error);
                    }
                    // The marker's slot is moving, or the user may not touch it. This client keeps a grace of its own.
                    return new GracePeriod(now, now + MILLISECONDS.toNanos(unmarkedMillis), Long.MAX_VALUE);
                });
    }

    /** Returns the grace of a server that has no marker. A first start looks like an empty restart. */
    static long unmarkedMillis(ServerInfo info, boolean replacesAnother) {
        if (replacesAnother || !info.promotionId().equals("-")) {
            return MILLIS;
        }
        long restMillis = MILLIS - NANOSECONDS.toMillis(info.uptimeNanos());
        return info.isKnownToBeNew() || restMillis <= 0 ? 0 : Math.max(LEAST_MILLIS, restMillis);
    }
}
