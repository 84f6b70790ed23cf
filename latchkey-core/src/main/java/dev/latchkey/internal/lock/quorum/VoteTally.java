package dev.latchkey.internal.lock.quorum;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.lock.LockScript;
import dev.latchkey.internal.redis.Failure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Counts the servers' answers to one claim on a quorum: Redlock, extended to give rising tokens. It does no I/O and is
 * not thread-safe.
 *
 * <ol>
 *   <li>Each server is asked to take the key and, if it does, for its token counter and its clock. With a majority, the
 *       first token is one above every reading.
 *   <li>Those servers, and only those, are asked to raise their counters to the last token if the key is still ours.
 *       With a majority again, the claim is granted.
 * </ol>
 *
 * <p>Any two majorities share a server. There an earlier grant raised the counter while it held the key, which was before
 * this claim took the key and read it. So the tokens rise. If a server stalls in the second round while others have
 * taken the key since, that round starts over with all of them and a new token. If the others voted no
 * instead, the claim gives up. Waiting for the stalled server would keep its keys, and so everybody out, for a whole timeout.
 */
final class VoteTally {
    sealed interface Step {}

    /** Nothing to do until the next answer. */
    record Wait() implements Step {}

    /** Start a second round on these servers. */
    record Raise(Set<Integer> servers, long firstToken, int tokens) implements Step {
        long lastToken() {
            return firstToken + tokens - 1;
        }
    }

    /** The claim is granted. */
    record Win(long firstToken, int tokens) implements Step {}

    /** The claim is refused. */
    record Lose(String holder) implements Step {}

    /** Too few servers can vote. */
    record Fail(Failure failure) implements Step {}

    private record Reading(long counter, long clockMicros) {}

    private final int servers;
    private final int majority;
    private final int tokensWanted;
    private final boolean repeatable;
    private final Map<Integer, Reading> taken = new HashMap<>();
    private final List<String> holders = new ArrayList<>();
    private final List<Failure> failures = new ArrayList<>();
    private final List<Long> quarantinesNanos = new ArrayList<>();
    private final Set<Integer> confirmed = new HashSet<>();
    private Raise round = new Raise(Set.of(), 0, 0);
    private boolean decided;

    /** A repeatable claim is one that will be sent again if it loses, so it need not wait for a stalled server. */
    VoteTally(int servers, int tokensWanted, boolean repeatable) {
        this.repeatable = repeatable;
        this.servers = servers;
        this.majority = servers / 2 + 1;
        this.tokensWanted = tokensWanted;
    }

    void votedYes(int server, long counter, long clockMicros) {
        taken.put(server, new Reading(counter, clockMicros));
    }

    void votedNo(String holder) {
        holders.add(holder);
    }

    /** The server answered, but restarted so recently that the restart guard does not let it vote. */
    void quarantined(long nanosLeft) {
        quarantinesNanos.add(nanosLeft);
    }

    void failed(Failure failure) {
        failures.add(failure);
    }

    void raised(Raise raise, int server) {
        if (raise.equals(round)) {
            confirmed.add(server);
        }
    }

    /** The server no longer has our key, or did not answer the second round. */
    void droppedOut(int server, Failure failure) {
        if (taken.remove(server) != null) {
            failures.add(failure);
        }
    }

    boolean isDecided() {
        return decided;
    }

    /** Returns what to do now. Once impatient, it stops waiting for slow servers where the others can decide. */
    Step next(boolean impatient) {
        Step step = decided ? new Wait() : decide(impatient);
        decided |= !(step instanceof Wait || step instanceof Raise);
        return step;
    }

    private Step decide(boolean impatient) {
        if (confirmed.size() >= majority) {
            return new Win(round.firstToken(), round.tokens());
        }
        if (taken.size() >= majority) {
            long inRound = round.servers().stream().filter(taken::containsKey).count();
            if (inRound < majority || (impatient && inRound < taken.size())) {
                return startRound();
            }
            boolean othersCanDecide = confirmed.size() + holders.size() >= majority && !confirmed.isEmpty();
            return impatient && repeatable && othersCanDecide ? new Lose(holders.get(0)) : new Wait();
        }
        int voting = taken.size() + holders.size();
        int pending = servers - voting - failures.size() - quarantinesNanos.size();
        if (voting >= majority) {
            return impatient || taken.size() + pending < majority ? new Lose(holders.get(0)) : new Wait();
        }
        boolean worthWaiting = voting + pending >= majority || (pending > 0 && !impatient);
        return worthWaiting ? new Wait() : new Fail(noMajority(voting, pending));
    }

    private Raise startRound() {
        long counter = taken.values().stream().mapToLong(Reading::counter).max().orElseThrow();
        long clock =
                taken.values().stream().mapToLong(Reading::clockMicros).max().orElseThrow();
        int tokens = counter - clock > LockScript.MAX_LEAD_MICROS ? 1 : tokensWanted;
        confirmed.clear();
        round = new Raise(Set.copyOf(taken.keySet()), Math.max(counter + 1, clock), tokens);
        return round;
    }

    private Failure noMajority(int voting, int pending) {
        String start = "Only " + voting + " of the quorum's " + servers + " servers can vote, and a lock needs "
                + majority + ". ";
        int missing = majority - voting - pending;
        if (quarantinesNanos.size() >= missing) {
            long nanosLeft = quarantinesNanos.stream().sorted().toList().get(missing - 1);
            return new Failure(Failure.Kind.UNAVAILABLE, start + explainGuard(nanosLeft), true, null);
        }
        Failure first = failures.get(0);
        return new Failure(first.kind(), start + first.message(), true, first.cause());
    }

    static String explainGuard(long nanosLeft) {
        return "The restart guard keeps out servers that started recently and may have forgotten a lock, for another "
                + (NANOSECONDS.toMillis(nanosLeft) + 1)
                + " ms. For tests, or servers that persist every write, set restartGuard(false).";
    }
}
