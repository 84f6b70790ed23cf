package dev.latchkey.internal.lock.quorum;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.lock.LockKeys;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.lock.LeaseKind;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One claim on a quorum. It sends the requests of both rounds, counts their replies in a {@link VoteTally} under this
 * object's monitor, and acts on the count outside it. Replies come on I/O threads. If they decide nothing for
 * {@link #PATIENCE_NANOS}, the timer has the tally try to decide without the slow servers.
 *
 * <p>It does not free the keys that a refused claim has taken. The waiting client releases every such claim.
 */
final class QuorumAcquire {
    private static final long PATIENCE_NANOS = MILLISECONDS.toNanos(50);
    private static final long MIN_RETRY_NANOS = MILLISECONDS.toNanos(5);
    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(35);

    /** A candidate for leader asks for as long as its process lives, so it does so less often. */
    private static final int CANDIDATES_SLOWER = 10;

    private static final Failure KEY_GONE = Failure.unavailable("A server lost the key before the grant was complete.");

    private final Quorum quorum;
    private final OutstandingVotes outstanding;
    private final Scheduler scheduler;
    private final LockKeys keys;
    private final Claim claim;
    private final BiConsumer<Claim.Answer, Boolean> onAnswer;
    private final Consumer<Failure> onFailure;
    private final VoteTally tally;

    private boolean resent;
    private Scheduler.@Nullable Alarm patience;

    QuorumAcquire(
            Quorum quorum,
            OutstandingVotes outstanding,
            Scheduler scheduler,
            LockKeys keys,
            Claim claim,
            BiConsumer<Claim.Answer, Boolean> onAnswer,
            Consumer<Failure> onFailure) {
        this.quorum = quorum;
        this.outstanding = outstanding;
        this.scheduler = scheduler;
        this.keys = keys;
        this.claim = claim;
        this.onAnswer = onAnswer;
        this.onFailure = onFailure;
        this.tally = new VoteTally(quorum.size(), claim.tokens(), claim.queueIfRefused());
    }

    /** Only queues the first round. */
    void start() {
        outstanding.expect(claim.owner(), quorum.size());
        IntStream.range(0, quorum.size()).forEach(this::askForVote);
    }

    private void askForVote(int server) {
        VoteRequest request = new VoteRequest(
                keys,
                claim.owner(),
                claim.keyMillis(),
                (vote, sentAgain) -> voted(server, vote, sentAgain),
                failure -> failed(server, failure));
        quorum.member(server).batches().add(keys, request);
    }

    private void voted(int server, VoteRequest.Vote vote, boolean sentAgain) {
        long trustedFromNanos = quorum.member(server).trustedFromNanos().getAsLong();
        count(false, () -> {
            // Before the decision, the answer itself reports the unanswered copy, and the release leaves a tombstone.
            requestEnded(server, sentAgain && tally.isDecided());
            resent |= sentAgain;
            if (claim.sentNanos() < trustedFromNanos) {
                tally.quarantined(Math.max(0, trustedFromNanos - scheduler.nowNanos()));
            } else if (vote instanceof VoteRequest.Yes yes) {
                tally.votedYes(server, yes.counter(), yes.clockMicros());
            } else if (vote instanceof VoteRequest.No no) {
                tally.votedNo(no.holder());
            }
        });
    }

    private void failed(int server, Failure failure) {
        requestEnded(server, failure.mayHaveRun());
        count(false, () -> tally.failed(failure));
    }

    private void requestEnded(int server, boolean strayCopy) {
        outstanding.ended(quorum.member(server).batches(), keys, claim.owner(), claim.terms(), strayCopy);
    }

    /** Records an answer, and takes the step that follows. Once impatient, the tally stops waiting for slow servers. */
    private void count(boolean impatient, Runnable answer) {
        VoteTally.Step step;
        boolean anyResent;
        synchronized (this) {
            answer.run();
            step = tally.next(impatient);
            anyResent = resent;
            if (patience != null && (impatient || !(step instanceof VoteTally.Wait))) {
                patience.cancel();
                patience = null;
            }
            if (patience == null && !tally.isDecided()) {
                patience = scheduler.after(PATIENCE_NANOS, () -> count(true, () -> {}));
            }
        }
        if (step instanceof VoteTally.Raise raise) {
            raise.servers()
                    .forEach(server -> quorum.member(server).batches().add(keys, new RaiseRequest(server, raise)));
            quorum.flush(keys);
        } else if (step instanceof VoteTally.Win win) {
            onAnswer.accept(new Claim.Granted(win.firstToken(), win.tokens()), anyResent);
        } else if (step instanceof VoteTally.Lose lose) {
            long retryNanos = ThreadLocalRandom.current().nextLong(MIN_RETRY_NANOS, MAX_RETRY_NANOS)
                    * (claim.terms().kind() == LeaseKind.LEADER ? CANDIDATES_SLOWER : 1);
            onAnswer.accept(
                    new Claim.Refused(OwnerIds.describe(lose.holder()), retryNanos, Claim.Rival.ON_QUORUM), anyResent);
        } else if (step instanceof VoteTally.Fail fail) {
            onFailure.accept(fail.failure());
        }
    }

    /** A second round on one server. */
    private final class RaiseRequest implements Batcher.Request {
        private final int server;
        private final VoteTally.Raise raise;

        RaiseRequest(int server, VoteTally.Raise raise) {
            this.server = server;
            this.raise = raise;
        }

        @Override
        public void writeTo(Call call) {
            call.key(keys.lock()).key(keys.deadlines()).key(keys.tokenCounter());
            call.arg("raise").arg(claim.owner()).arg(raise.lastToken());
        }

        @Override
        public void replied(Reply reply) {
            if (reply.nextFlag()) {
                count(false, () -> tally.raised(raise, server));
            } else {
                failed(KEY_GONE);
            }
        }

        @Override
        public void failed(Failure failure) {
            count(false, () -> tally.droppedOut(server, failure));
        }
    }
}
