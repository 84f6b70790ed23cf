package dev.latchkey.internal.lock;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Packs a request for one server's key for {@code votes.lua}, and reads the vote.
 *
 * @param onVote also learns whether the request was sent more than once
 */
record TakeRequest(
        LockKeys keys, String owner, Terms terms, BiConsumer<Vote, Boolean> onVote, Consumer<Failure> onFailure)
        implements Batcher.Request {

    sealed interface Vote {}

    record Taken(long counter, long clockMicros) implements Vote {}

    record Held(String holder) implements Vote {}

    @Override
    public void writeTo(Call call) {
        call.key(keys.lock()).key(keys.deadlines()).key(keys.tokenCounter());
        call.arg("take").arg(owner).arg(terms.leaseMillis()).unlessEvicting();
    }

    @Override
    public void replied(Reply reply) {
        Vote vote = reply.nextFlag() ? new Taken(reply.nextLong(), reply.nextLong()) : new Held(reply.nextText());
        onVote.accept(vote, reply.resent());
    }

    @Override
    public void failed(Failure failure) {
        onFailure.accept(failure);
    }
}
