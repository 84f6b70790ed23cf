package dev.latchkey.internal.lock.quorum;

import static java.util.Collections.frequency;

import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.lock.LockBatches;
import dev.latchkey.internal.lock.LockKeys;
import java.util.List;
import java.util.function.Consumer;

/**
 * One renewal on a quorum. It counts if a majority still had the key. Then, and only then, the key is also taken on the
 * servers that lack it, so that a long lease survives the restart of each server in turn. That needs no new token: the
 * next grant still shares a server with the majority that raised its counters for this one.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The answers always complete, and never exceptionally.
final class QuorumRenewal {
    private final Quorum quorum;
    private final OutstandingVotes outstanding;
    private final LockKeys keys;
    private final String owner;
    private final LeaseTerms terms;
    private final QuorumAnswers<Renewal> answers;

    QuorumRenewal(Quorum quorum, OutstandingVotes outstanding, LockKeys keys, String owner, LeaseTerms terms) {
        this.quorum = quorum;
        this.outstanding = outstanding;
        this.keys = keys;
        this.owner = owner;
        this.terms = terms;
        this.answers = new QuorumAnswers<>(quorum.size(), results -> overall(results) != Renewal.UNKNOWN);
    }

    void start(Consumer<Renewal> onEnd) {
        answers.settled().thenAccept(results -> onEnd.accept(overall(results)));
        outstanding.expect(owner, quorum.size());
        for (Quorum.Member member : quorum.members()) {
            member.batches().renew(keys, owner, terms, result -> count(member.batches(), result));
        }
    }

    private void count(LockBatches server, Renewal result) {
        answers.add(result);
        answers.settled().thenAccept(results -> {
            if (result == Renewal.LOST && overall(results) == Renewal.RENEWED) {
                restoreKey(server);
            } else {
                outstanding.notSent(owner);
            }
        });
    }

    private void restoreKey(LockBatches server) {
        Consumer<Boolean> ended = strayCopy -> outstanding.ended(server, keys, owner, terms, strayCopy);
        server.add(
                keys,
                new VoteRequest(
                        keys,
                        owner,
                        terms.keyMillis(),
                        (vote, resent) -> ended.accept(resent),
                        failure -> ended.accept(failure.mayHaveRun())));
        server.flush(keys);
    }

    private Renewal overall(List<Renewal> results) {
        if (frequency(results, Renewal.RENEWED) >= quorum.majority()) {
            return Renewal.RENEWED;
        }
        return frequency(results, Renewal.LOST) > quorum.size() - quorum.majority() ? Renewal.LOST : Renewal.UNKNOWN;
    }
}
