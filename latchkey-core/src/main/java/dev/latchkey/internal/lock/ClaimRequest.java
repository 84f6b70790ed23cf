package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.waiting.Claim;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Packs a claim for {@code claim-release.lua}, reads its answer, and works out when to ask again. */
record ClaimRequest(
        LockNames names,
        LockKeys keys,
        Claim claim,
        Subscriber subscriber,
        BiConsumer<Claim.Answer, Boolean> onAnswer,
        Consumer<Failure> onFailure)
        implements Batcher.Request {

    /**
     * The pause while a wake-up is expected, and so the longest delay if that is lost. It is under a third of
     * {@link LockScript#QUEUE_ENTRY_MILLIS}, so the place in Redis's queue survives two late polls.
     */
    static final long POLL_MILLIS = 800;

    /** The mean pause when no wake-up can be expected. */
    private static final long BLIND_POLL_MILLIS = 30;

    private static final long HELD = 0;
    static final long GRANTED = 1;
    private static final long OTHERS_TURN = 2;
    private static final long OTHER_NUMBER = 3;

    private static final LockScript SCRIPT =
            LockScript.beside(ClaimRequest.class, "claim-release.lua", ClaimRequest::withResults);

    /** Defines the results of a claim in a script. */
    static Script withResults(Script script) {
        return script.with("HELD", HELD)
                .with("GRANTED", GRANTED)
                .with("OTHERS_TURN", OTHERS_TURN)
                .with("OTHER_NUMBER", OTHER_NUMBER);
    }

    /** Returns what starts a call, in a slot, for any number of claims and releases. */
    static IntFunction<Call> calls(KeyLayout layout, String registryKey) {
        return slot -> SCRIPT.newCall(layout, slot).arg(registryKey);
    }

    @Override
    public void writeTo(Call call) {
        call.key(keys.lock()).key(keys.queue()).key(keys.deadlines()).key(keys.tokenCounter());
        if (claim.terms().kind().isShared()) {
            call.key(keys.holders()).arg("claim-shared");
        } else {
            call.arg("claim");
        }
        call.arg(claim.owner()).arg(claim.keyMillis());
        call.arg(claim.tokens()).arg(claim.queueIfRefused());
        call.afterGrace().unlessEvicting().acknowledged();
    }

    @Override
    public void replied(Reply reply) {
        long result = reply.nextLong();
        Claim.Answer answer = result == GRANTED
                ? new Claim.Granted(reply.nextLong(), (int) reply.nextLong(), reply.sentNanos())
                : refusal(result, reply.nextText(), reply.nextLong());
        onAnswer.accept(answer, reply.resent());
    }

    /** Returns the failure of a caller whose number of permits does not agree with this holder's. */
    static Failure otherNumber(String semaphore, Mode own, String holder) {
        int theirs = OwnerIds.modeOf(holder).permits();
        return new Failure(
                Failure.Kind.REJECTED,
                "Semaphore '" + semaphore + "' has " + own.permits() + " permits here, but " + theirs
                        + " for its holder "
                        + OwnerIds.describe(holder) + ". Give all clients the same number. To change it on a running"
                        + " fleet, have the clients with the new number call changingFrom with the old one.",
                false,
                null);
    }

    private Claim.Answer refusal(long result, String owner, long millisLeft) {
        if (result == OTHER_NUMBER) {
            String semaphore = names.nameOf(new String(keys.lock(), UTF_8));
            return new Claim.Rejected(otherNumber(semaphore, claim.terms().mode(), owner));
        }
        String holder = OwnerIds.describe(owner);
        return new Claim.Refused(
                result == OTHERS_TURN ? holder + ", whose turn it is" : holder,
                MILLISECONDS.toNanos(pauseMillis(owner, millisLeft, subscriber.isListening())),
                OwnerIds.isLatchkey(owner) ? Claim.Rival.QUEUED : Claim.Rival.FOREIGN,
                millisLeft);
    }

    /** Returns when to ask again after this rival stood in the way, unless a wake-up comes first. */
    static long pauseMillis(String rival, long millisLeft, boolean hearsWakeUps) {
        long millis = OwnerIds.isLatchkey(rival) && hearsWakeUps
                ? POLL_MILLIS
                : ThreadLocalRandom.current().nextLong(BLIND_POLL_MILLIS / 2, BLIND_POLL_MILLIS * 3 / 2);
        return millisLeft < 0 ? millis : Math.min(millis, millisLeft + 1);
    }

    @Override
    public void failed(Failure failure) {
        onFailure.accept(failure);
    }
}
