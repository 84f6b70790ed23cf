package dev.latchkey.internal.lock;

import static java.util.Collections.frequency;

import java.util.List;
import java.util.function.Consumer;

/**
 * One renewal on a quorum. It counts if a majority still had the key. Then, and only then, the key is also taken on the
 * servers that lack it, so that a long hold outlives one server after another. That needs no new token: the next grant
 * still shares a server with the majority that raised its counters for this one.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A poll always ends, and never exceptionally.
final class Extension {
    private final QuorumStore quorum;
    private final LockKeys keys;
    private final String owner;
    private final Terms terms;
    private final Poll<Renewal> poll;

    Extension(QuorumStore quorum, LockKeys keys, String owner, Terms terms) {
        this.quorum = quorum;
        this.keys = keys;
        this.owner = owner;
        this.terms = terms;
        this.poll = new Poll<>(quorum.members.size(), ends -> verdict(ends) != Renewal.UNKNOWN);
    }

    void start(Consumer<Renewal> ended) {
        poll.result.thenAccept(ends -> ended.accept(verdict(ends)));
        quorum.takes.open(owner, quorum.members.size());
        quorum.members.forEach(server -> server.renew(keys, owner, terms, end -> count(server, end)));
    }

    private void count(LockCalls server, Renewal end) {
        poll.add(end);
        poll.result.thenAccept(ends -> {
            if (end == Renewal.LOST && verdict(ends) == Renewal.RENEWED) {
                take(server);
            } else {
                quorum.takes.drop(owner);
            }
        });
    }

    private void take(LockCalls server) {
        Consumer<Boolean> close = straying -> quorum.takes.close(server, keys, owner, terms, straying);
        server.add(
                keys,
                new TakeRequest(
                        keys,
                        owner,
                        terms,
                        (vote, resent) -> close.accept(resent),
                        failure -> close.accept(failure.mayHaveRun())));
        server.flush(keys);
    }

    private Renewal verdict(List<Renewal> ends) {
        if (frequency(ends, Renewal.RENEWED) >= quorum.majority) {
            return Renewal.RENEWED;
        }
        return frequency(ends, Renewal.LOST) > quorum.members.size() - quorum.majority ? Renewal.LOST : Renewal.UNKNOWN;
    }
}
