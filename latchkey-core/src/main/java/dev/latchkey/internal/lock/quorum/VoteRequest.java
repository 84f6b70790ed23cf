package dev.latchkey.internal.lock.quorum;

import dev.latchkey.internal.lock.LockKeys;
import dev.latchkey.internal.lock.LockScript;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * Asks one server for its vote, which it gives by writing the key. It packs the "take" of {@code vote-release.lua}.
 *
 * @param onVote also learns whether the request was sent more than once
 */
record VoteRequest(
        LockKeys keys, String owner, long keyMillis, BiConsumer<Vote, Boolean> onVote, Consumer<Failure> onFailure)
        implements Batcher.Request {

    private static final LockScript SCRIPT = LockScript.beside(VoteRequest.class, "vote-release.lua");

    sealed interface Vote {}

    /** The key is ours on this server. */
    record Yes(long counter, long clockMicros) implements Vote {}

    record No(String holder) implements Vote {}

    /** Returns what starts a call, in a slot, for any number of the script's requests. */
    static IntFunction<Call> calls(KeyLayout layout) {
        return slot -> SCRIPT.newCall(layout, slot);
    }

    @Override
    public void writeTo(Call call) {
        call.key(keys.lock()).key(keys.deadlines()).key(keys.tokenCounter());
        call.arg("take").arg(owner).arg(keyMillis).unlessEvicting();
    }

    @Override
    public void replied(Reply reply) {
        Vote vote = reply.nextFlag() ? new Yes(reply.nextLong(), reply.nextLong()) : new No(reply.nextText());
        onVote.accept(vote, reply.resent());
    }

    @Override
    public void failed(Failure failure) {
        onFailure.accept(failure);
    }
}
