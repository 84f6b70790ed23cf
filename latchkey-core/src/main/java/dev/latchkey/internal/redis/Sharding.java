package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How a deployment spreads its keys over servers, which decides whose keys may share a call.
 *
 * @param checksSlots whether it refuses a script with keys of two slots. Unlike the kind, this is the same for all users
 */
record Sharding(Kind kind, boolean checksSlots) {
    static final Sharding UNDISCOVERED = new Sharding(Kind.UNDISCOVERED, true);
    static final Sharding NONE = new Sharding(Kind.NONE, false);
    static final Sharding CLUSTER = new Sharding(Kind.CLUSTER, true);

    private static final Logger LOG = LoggerFactory.getLogger(Sharding.class);

    /** With two servers, one proxy in 32,768 sends all these probes to the same. */
    private static final int PROBES = 16;

    private static final Script IDENTIFY = Script.beside(Sharding.class, "identify.lua");

    enum Kind {
        /** Nobody has answered yet. */
        UNDISCOVERED,
        /** One server, which says that it has no cluster support. */
        NONE,
        /** A Redis Cluster. */
        CLUSTER,
        /** One address that does not say. It may be a proxy that sends a call to the server of its first key. */
        UNTOLD,
        /** One address behind which several servers have answered. */
        PROXIED
    }

    /** A proxy may hash keys in its own way, so even two of one slot can be on different servers there. */
    Lane laneOf(int slot, byte[] firstKey) {
        return switch (kind) {
            case NONE -> Lane.ALL;
            case CLUSTER -> new Lane(slot, "");
            default -> new Lane(slot, new String(firstKey, UTF_8));
        };
    }

    /** Asks whatever this connection has reached. */
    static CompletableFuture<Sharding> of(StatefulRedisConnection<byte[], byte[]> connection) {
        return connection
                .async()
                .clusterSlots()
                .toCompletableFuture()
                .thenApply(slots -> CLUSTER)
                .exceptionallyCompose(refusal -> behind(connection, refusal));
    }

    /**
     * Examines an address that has answered {@code CLUSTER SLOTS} with this error. A proxy may have passed that answer on
     * from one of its servers, so scripts for several slots are asked where they ran.
     */
    private static CompletableFuture<Sharding> behind(
            StatefulRedisConnection<byte[], byte[]> connection, Throwable refusal) {
        boolean saysNone = ErrorReply.lasting(refusal).text().contains("cluster support disabled");
        if (Diagnosis.isDenied(refusal)) {
            LOG.info("Redis denies CLUSTER SLOTS, so each lock gets calls of its own, which is slower."
                    + " Give the ACL user +cluster|slots to cure this.");
        }
        List<CompletableFuture<Answer>> probes = IntStream.range(0, PROBES)
                .mapToObj(i -> identify(connection, i * (SlotHash.SLOT_COUNT / PROBES)))
                .toList();
        return CompletableFuture.allOf(probes.toArray(CompletableFuture<?>[]::new))
                .thenCombine(
                        identify(connection, 0, SlotHash.SLOT_COUNT - 1),
                        (all, acrossSlots) -> judge(
                                saysNone,
                                probes.stream().map(CompletableFuture::join).toList(),
                                acrossSlots.failed()));
    }

    private static Sharding judge(boolean saysNone, List<Answer> answers, boolean checksSlots) {
        long servers = answers.stream()
                .map(Answer::runId)
                .filter(id -> !id.isEmpty())
                .distinct()
                .count();
        if (servers > 1) {
            return new Sharding(Kind.PROXIED, checksSlots);
        }
        boolean borneOut = !checksSlots && answers.stream().noneMatch(Answer::failed);
        return saysNone && borneOut ? NONE : new Sharding(Kind.UNTOLD, checksSlots);
    }

    /** A want of rights is no failure here, since it says nothing about the servers. */
    private record Answer(String runId, boolean failed) {}

    private static CompletableFuture<Answer> identify(
            StatefulRedisConnection<byte[], byte[]> connection, int... slots) {
        byte[][] keys = Arrays.stream(slots).mapToObj(Keys::absent).toArray(byte[][]::new);
        return connection
                .async()
                .<List<Object>>eval(IDENTIFY.source, ScriptOutputType.MULTI, keys, "NONE".getBytes(UTF_8))
                .toCompletableFuture()
                .handle((reply, error) -> error == null
                        ? new Answer(new String((byte[]) reply.get(0), UTF_8), false)
                        : new Answer("", !ErrorReply.lasting(error).code().equals("NOPERM")));
    }
}
