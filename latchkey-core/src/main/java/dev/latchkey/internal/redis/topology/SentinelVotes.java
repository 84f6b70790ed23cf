package dev.latchkey.internal.redis.topology;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What the Sentinels in a URL say of their primary's health.
 *
 * <p>A Sentinel names a primary that it has not heard from until {@code down-after-milliseconds} is up, so a vote counts
 * as of the primary's last answer to it. Where the URL lists only some Sentinels, one of them speaks for a majority if it has
 * also heard from a majority of all. A Sentinel that is replacing the primary has a veto on it, and
 * votes for the replica that it has promoted. It lists that one as a replica until the others have synchronised with it.
 */
final class SentinelVotes {
    private static final Pattern UNWELL = Pattern.compile("\\b([so]_down|disconnected)\\b");
    private static final long VETO_NANOS = SECONDS.toNanos(1);

    private final int listed;
    private final Map<Object, List<Vote>> votes = new HashMap<>();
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

    /** Returns whether this answer to {@code SENTINEL MASTER} needs that to {@code SENTINEL REPLICAS} too. */
    static boolean isFailingOver(List<String> primary) {
        return field(primary, "flags").contains("failover_in_progress");
    }

    /** Takes one Sentinel's answer to {@code SENTINEL MASTER}, and those about the others that it was asked for. */
    synchronized void count(
            Object sentinel,
            List<String> primary,
            List<List<String>> itsReplicas,
            List<List<String>> peers,
            long sentNanos) {
        known = Integer.parseInt(field(primary, "num-other-sentinels")) + 1;
        replicas = Integer.parseInt(field(primary, "num-slaves"));
        LongStream fromPeers = peers.stream().mapToLong(peer -> heardNanos(peer, sentNanos));
        long peersNanos = needsPeers() ? Majority.agreedNanos(fromPeers, Majority.of(known) - 1) : Long.MAX_VALUE;
        Stream<List<String>> promoted =
                itsReplicas.stream().filter(replica -> field(replica, "flags").contains("promoted"));
        votes.put(
                sentinel,
                Stream.concat(Stream.of(primary), promoted)
                        .map(server -> new Vote(
                                field(server, "ip"),
                                Integer.parseInt(field(server, "port")),
                                Math.min(peersNanos, heardNanos(server, sentNanos)),
                                isFailingOver(server) ? sentNanos + VETO_NANOS : 0))
                        .toList());
    }

    /** Returns when a majority had last heard from the primary at this address. */
    synchronized long confirmedNanos(String host, int port, long nowNanos) {
        List<Vote> about = votes.values().stream()
                .flatMap(List::stream)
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
