package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.threads.Scheduler;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Connects one {@link Ballot} to the servers: packs its requests for {@code votes.lua}, counts their replies under this
 * object's monitor, and acts on the count outside it. The keys that a lost election took are freed by the release that
 * follows every bid.
 */
final class Election {
    private static final long PATIENCE_NANOS = MILLISECONDS.toNanos(50);
    private static final long MIN_RETRY_NANOS = MILLISECONDS.toNanos(5);
    private static final long MAX_RETRY_NANOS = MILLISECONDS.toNanos(35);
    private static final Failure KEY_GONE = Failure.unavailable("A server lost the key before the grant was complete.");

    private final QuorumStore quorum;
    private final LockKeys keys;
    private final Claim claim;
    private final BiConsumer<Claim.Answer, Boolean> onAnswer;
    private final Consumer<Failure> onFailure;
    private final Ballot ballot;

    private boolean resent;
    private Scheduler.@Nullable Alarm patience;

    Election(
            QuorumStore quorum,
            LockKeys keys,
            Claim claim,
            BiConsumer<Claim.Answer, Boolean> onAnswer,
            Consumer<Failure> onFailure) {
        this.quorum = quorum;
        this.keys = keys;
        this.claim = claim;
        this.onAnswer = onAnswer;
        this.onFailure = onFailure;
        this.ballot = new Ballot(quorum.members.size(), claim.tokens(), claim.stay());
    }

    /** Only queues the first round. */
    void start() {
        quorum.takes.open(claim.owner(), quorum.members.size());
        IntStream.range(0, quorum.members.size())
                .forEach(server -> quorum.members
                        .get(server)
                        .add(
                                keys,
                                new TakeRequest(
                                        keys,
                                        claim.owner(),
                                        claim.terms(),
                                        (vote, sentAgain) -> voted(server, vote, sentAgain),
                                        failure -> failed(server, failure))));
    }

    private void voted(int server, TakeRequest.Vote vote, boolean sentAgain) {
        long trustedFromNanos = quorum.servers.trustedFromNanos(server);
        count(false, () -> {
            closeTake(server, sentAgain && ballot.isDecided()); // Until then, the bid hears of the doubt.
            resent |= sentAgain;
            if (claim.sentNanos() < trustedFromNanos) {
                ballot.quarantined(Math.max(0, trustedFromNanos - quorum.scheduler.nowNanos()));
            } else if (vote instanceof TakeRequest.Taken taken) {
                ballot.took(server, taken.counter(), taken.clockMicros());
            } else if (vote instanceof TakeRequest.Held held) {
                ballot.held(held.holder());
            }
        });
    }

    private void failed(int server, Failure failure) {
        closeTake(server, failure.mayHaveRun());
        count(false, () -> ballot.failed(failure));
    }

    private void closeTake(int server, boolean straying) {
        quorum.takes.close(quorum.members.get(server), keys, claim.owner(), claim.terms(), straying);
    }

    private void count(boolean impatient, Runnable answer) {
        Ballot.Step step;
        boolean anyResent;
        synchronized (this) {
            answer.run();
            step = ballot.next(impatient);
            anyResent = resent;
            if (patience != null && (impatient || !(step instanceof Ballot.Wait))) {
                patience.cancel();
                patience = null;
            }
            if (patience == null && !ballot.isDecided()) {
                patience = quorum.scheduler.after(PATIENCE_NANOS, () -> count(true, () -> {}));
            }
        }
        if (step instanceof Ballot.Raise raise) {
            raise.servers().forEach(server -> quorum.members.get(server).add(keys, new Confirm(server, raise)));
            quorum.flush(keys);
        } else if (step instanceof Ballot.Win win) {
            onAnswer.accept(new Claim.Granted(win.firstToken(), win.tokens()), anyResent);
        } else if (step instanceof Ballot.Lose lose) {
            long retryNanos = ThreadLocalRandom.current().nextLong(MIN_RETRY_NANOS, MAX_RETRY_NANOS);
            onAnswer.accept(
                    new Claim.Refused(Owners.describe(lose.holder()), retryNanos, Claim.Rival.ON_QUORUM), anyResent);
        } else if (step instanceof Ballot.Fail fail) {
            onFailure.accept(fail.failure());
        }
    }

    /** A second round on one server. */
    private final class Confirm implements Batcher.Request {
        private final int server;
        private final Ballot.Raise raise;

        Confirm(int server, Ballot.Raise raise) {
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
                count(false, () -> ballot.raised(raise, server));
            } else {
                failed(KEY_GONE);
            }
        }

        @Override
        public void failed(Failure failure) {
            count(false, () -> ballot.droppedOut(server, failure));
        }
    }
}
