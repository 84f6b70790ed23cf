package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Subscriber;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Packs a claim for {@code turns.lua}, reads its answer, and works out when to ask again. */
record ClaimRequest(
        LockKeys keys,
        Claim claim,
        Subscriber subscriber,
        BiConsumer<Claim.Answer, Boolean> onAnswer,
        Consumer<Failure> onFailure)
        implements Batcher.Request {

    /** How long a place in the queue lasts without a claim, as in {@code queue.lua}. */
    static final long QUEUE_ENTRY_MILLIS = 2_500;

    /** Keeps the place in the queue even if two polls are late, and bounds the cost of a lost wake-up. */
    private static final long POLL_MILLIS = 800;

    /** The mean pause when no wake-up can be expected. */
    private static final long BLIND_POLL_MILLIS = 30;

    private static final long GRANTED = 1;
    private static final long RESERVED = 2;

    @Override
    public void writeTo(Call call) {
        call.key(keys.lock()).key(keys.queue()).key(keys.deadlines()).key(keys.tokenCounter());
        call.arg("claim").arg(claim.owner()).arg(claim.terms().leaseMillis());
        call.arg(claim.tokens()).arg(claim.stay());
        call.afterGrace().unlessEvicting().acknowledged();
    }

    @Override
    public void replied(Reply reply) {
        long result = reply.nextLong();
        Claim.Answer answer = result == GRANTED
                ? new Claim.Granted(reply.nextLong(), (int) reply.nextLong(), reply.sentNanos())
                : refusal(result == RESERVED, reply.nextText(), reply.nextLong());
        onAnswer.accept(answer, reply.resent());
    }

    private Claim.Refused refusal(boolean reserved, String owner, long millisLeft) {
        long pauseMillis = Owners.isLatchkey(owner) && subscriber.isListening()
                ? POLL_MILLIS
                : ThreadLocalRandom.current().nextLong(BLIND_POLL_MILLIS / 2, BLIND_POLL_MILLIS * 3 / 2);
        if (millisLeft >= 0) {
            pauseMillis = Math.min(pauseMillis, millisLeft + 1);
        }
        String holder = Owners.describe(owner);
        return new Claim.Refused(
                reserved ? holder + ", whose turn it is" : holder,
                MILLISECONDS.toNanos(pauseMillis),
                Owners.isLatchkey(owner) ? Claim.Rival.QUEUED : Claim.Rival.FOREIGN,
                millisLeft);
    }

    @Override
    public void failed(Failure failure) {
        onFailure.accept(failure);
    }
}
