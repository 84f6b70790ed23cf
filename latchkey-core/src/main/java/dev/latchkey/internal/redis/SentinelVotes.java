package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * What the Sentinels in a URL say of their primary's health.
 *
 * <p>A Sentinel names a primary that it has not heard from until {@code down-after-milliseconds} is up, so a vote counts
 * as of the primary's last answer to it. Where the URL lists only some Sentinels, one of them speaks for a majority if it has
 * also heard from a majority of all. Any Sentinel that is replacing the primary has a veto.
 */
final class SentinelVotes {
    private static final Pattern UNWELL = Pattern.compile("\\b([so]_down|disconnected)\\b");
    private static final long VETO_NANOS = SECONDS.toNanos(1);

    private final int listed;
    private final Map<Object, Vote> votes = new HashMap<>();
    private volatile int known;
    private volatile int replicas = 1;

    private record Vote(String host, int port, long heardNanos, long vetoUntilNanos) {}

    SentinelVotes(int listed) {
        this.listed = listed;
    }

    /** Returns whether a vote needs the Sentinel's view of the others, from {@code SENTINEL SENTINELS}. */
    boolean needsPeers() {
        return listed < known;
    }

    int replicas() {
        return replicas;
    }

    /** Takes one Sentinel's answer to {@code SENTINEL MASTER}, and those about its peers if it was asked. */
    synchronized void count(Object sentinel, List<String> primary, List<List<String>> peers, long sentNanos) {
        known = Integer.parseInt(field(primary, "num-other-sentinels")) + 1;
        replicas = Integer.parseInt(field(primary, "num-slaves"));
        long heardNanos = heardNanos(primary, sentNanos);
        LongStream fromPeers = peers.stream().mapToLong(peer -> heardNanos(peer, sentNanos));
        long withPeersNanos = needsPeers()
                ? Math.min(heardNanos, Majority.agreedNanos(fromPeers, Majority.of(known) - 1))
                : heardNanos;
        long vetoUntilNanos = field(primary, "flags").contains("failover_in_progress") ? sentNanos + VETO_NANOS : 0;
        votes.put(
                sentinel,
                new Vote(
                        field(primary, "ip"),
                        Integer.parseInt(field(primary, "port")),
                        withPeersNanos,
                        vetoUntilNanos));
    }

    /** Returns when a majority had last heard from the primary at this address. */
    synchronized long confirmedNanos(String host, int port, long nowNanos) {
        List<Vote> about = votes.values().stream()
                .filter(vote -> vote.host().equals(host) && vote.port() == port)
                .toList();
        return about.stream().anyMatch(vote -> nowNanos < vote.vetoUntilNanos())
                ? Majority.NO_VOTE
                : Majority.agreedNanos(
                        about.stream().mapToLong(Vote::heardNanos), needsPeers() ? 1 : Majority.of(listed));
    }

    private static long heardNanos(List<String> state, long sentNanos) {
        return UNWELL.matcher(field(state, "flags")).find()
                ? Majority.NO_VOTE
                : sentNanos - MILLISECONDS.toNanos(Long.parseLong(field(state, "last-ok-ping-reply")));
    }

    /** The first field is the name, which the user has chosen and which may look like any other. */
    static String field(List<String> state, String name) {
        return state.get(state.lastIndexOf(name) + 1);
    }
}
