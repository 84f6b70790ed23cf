package dev.latchkey.internal.redis.topology;

import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ServerKeys;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.Slots;
import dev.latchkey.internal.redis.UnusableServerException;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks questions of an address that may be a proxy. A proxy that has briefly lost a server answers with errors of its own,
 * and those must not be taken for facts about the servers behind it.
 */
public record ProxyProbe(Connection connection) {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyProbe.class);
    private static final Script IDENTIFY = Script.beside(ProxyProbe.class, "identify.lua");

    /** Even a proxy that hashes in its own way puts so many slots on one of two servers only once in 32,768 times. */
    private static final int SPREAD = 16;

    /** Returns slots that between them reach more than one server, if there are several. */
    public static IntStream spreadSlots() {
        return IntStream.range(0, SPREAD).map(i -> i * (Slots.COUNT / SPREAD));
    }

    /** Finds out how keys are spread behind this address. */
    public CompletableFuture<Sharding> sharding() {
        return askWithRecheck(() -> connection.send(ClusterSlots.COMMAND))
                .thenApply(slots -> Sharding.CLUSTER)
                .exceptionallyCompose(refusal -> shardingWithoutCluster(ErrorReply.permanentOrRethrow(refusal)));
    }

    /**
     * Examines an address that has answered {@code CLUSTER SLOTS} with this error. A proxy may have passed that answer on
     * from one of its servers, so scripts for several slots are asked where they ran.
     */
    private CompletableFuture<Sharding> shardingWithoutCluster(ErrorReply refusal) {
        if (refusal.code().equals("NOPERM")) {
            LOG.info("Redis denies CLUSTER SLOTS, so each lock gets calls of its own, which is slower."
                    + " Give the ACL user +cluster|slots to cure this.");
        }
        List<CompletableFuture<String>> runIds =
                spreadSlots().mapToObj(this::runIdOf).toList();
        return CompletableFuture.allOf(runIds.toArray(CompletableFuture<?>[]::new))
                .thenCombine(checksSlots(), (all, checksSlots) -> {
                    long servers = runIds.stream()
                            .map(CompletableFuture::join)
                            .filter(id -> !id.isEmpty())
                            .distinct()
                            .count();
                    if (servers > 1) {
                        return new Sharding(Sharding.Kind.PROXIED, checksSlots);
                    }
                    boolean saysNone = refusal.text().contains("cluster support disabled");
                    return saysNone && !checksSlots ? Sharding.NONE : new Sharding(Sharding.Kind.UNKNOWN, checksSlots);
                });
    }

    /** Returns the run id of the server that has this slot, or "" if it answers without telling. */
    public CompletableFuture<String> runIdOf(int slot) {
        return identify(slot).exceptionally(error -> {
            ErrorReply reply = ErrorReply.permanentOrRethrow(error);
            if (reply.isInconclusive()) {
                throw UnusableServerException.forNow("it answered a script with an error (" + reply.text() + ").");
            }
            return "";
        });
    }

    /** Returns whether a script with keys of two slots is refused. A missing ACL right says nothing about that. */
    private CompletableFuture<Boolean> checksSlots() {
        return askWithRecheck(() -> identify(0, Slots.COUNT - 1))
                .handle((id, error) -> error != null
                        && !ErrorReply.permanentOrRethrow(error).code().equals("NOPERM"));
    }

    /** Asks a question. After an unrecognised error, checks with a script that the server is there, and asks once more. */
    public <T> CompletableFuture<T> askWithRecheck(Supplier<CompletableFuture<T>> question) {
        return question.get().exceptionallyCompose(error -> {
            ErrorReply reply = ErrorReply.of(error);
            return reply != null && reply.isInconclusive()
                    ? runIdOf(0).thenCompose(id -> question.get())
                    : CompletableFuture.failedFuture(error);
        });
    }

    private CompletableFuture<String> identify(int... slots) {
        return connection.sendForText(
                IDENTIFY.eval(Arrays.stream(slots).mapToObj(ServerKeys::absent).toList()));
    }
}
