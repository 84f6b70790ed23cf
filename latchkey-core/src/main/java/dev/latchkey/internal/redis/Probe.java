package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Questions to an address that may be a proxy, whose passing trouble must not be taken for a fact about its servers. */
record Probe(StatefulRedisConnection<byte[], byte[]> connection) {
    private static final Script IDENTIFY = Script.beside(Probe.class, "identify.lua");

    /** Even a proxy that hashes in its own way puts so many slots on one of two servers only once in 32,768 times. */
    private static final int SPREAD = 16;

    /** Returns slots that between them reach more than one server, if there are several. */
    static IntStream spreadSlots() {
        return IntStream.range(0, SPREAD).map(i -> i * (SlotHash.SLOT_COUNT / SPREAD));
    }

    /** Returns the run id of the server that has this slot, or "" if it answers without telling. */
    CompletableFuture<String> serverOf(int slot) {
        return identify(slot).exceptionally(error -> {
            ErrorReply reply = ErrorReply.lasting(error);
            if (reply.isInconclusive()) {
                throw Unfit.forNow("it answered a script with an error (" + reply.text() + ").");
            }
            return "";
        });
    }

    /** Returns whether a script may not have keys of these two slots. A want of rights says nothing about that. */
    CompletableFuture<Boolean> keepsApart(int slot, int other) {
        return insist(() -> identify(slot, other))
                .handle((id, error) ->
                        error != null && !ErrorReply.lasting(error).code().equals("NOPERM"));
    }

    /** Asks a question. An error in unknown words is believed only if a script then runs, and the error comes again. */
    <T> CompletableFuture<T> insist(Supplier<CompletionStage<T>> question) {
        return question.get().toCompletableFuture().exceptionallyCompose(error -> {
            ErrorReply reply = ErrorTranslator.errorReply(error);
            return reply != null && reply.isInconclusive()
                    ? serverOf(0).thenCompose(id -> question.get())
                    : CompletableFuture.failedFuture(error);
        });
    }

    private CompletableFuture<String> identify(int... slots) {
        byte[][] keys = Arrays.stream(slots).mapToObj(ServerKeys::absent).toArray(byte[][]::new);
        return connection
                .async()
                .<List<Object>>eval(IDENTIFY.source(), ScriptOutputType.MULTI, keys, "NONE".getBytes(UTF_8))
                .toCompletableFuture()
                .thenApply(reply -> new String((byte[]) reply.get(0), UTF_8));
    }
}
