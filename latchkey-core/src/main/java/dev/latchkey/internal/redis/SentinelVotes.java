package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * What the Sentinels in a URL say of their primary's health.
 *
 * <p>A Sentinel names a primary that it has not heard from until {@code down-after-milliseconds} is up, so a vote counts
 * as of the primary's last answer to it. Where the URL lists only some Sentinels, each of those must also have heard from
 * a majority of all.
 */
final class SentinelVotes {
    private static final Pattern UNWELL = Pattern.compile("down|disconnected|failover");

    private final int listed;
    private final Map<Object, Vote> votes = new HashMap<>();
    private volatile int known;
    private volatile boolean hasReplicas = true;

    private record Vote(String host, int port, long heardNanos) {}

    SentinelVotes(int listed) {
        this.listed = listed;
    }

    /** Returns whether a vote needs the Sentinel's view of the others, from {@code SENTINEL SENTINELS}. */
    boolean needsPeers() {
        return listed < known;
    }

    boolean hasReplicas() {
        return hasReplicas;
    }

    /** Takes one Sentinel's answer to {@code SENTINEL MASTER}, and those about its peers if it was asked. */
    synchronized void count(Object sentinel, List<String> primary, List<List<String>> peers, long sentNanos) {
        known = Integer.parseInt(field(primary, "num-other-sentinels")) + 1;
        hasReplicas = !field(primary, "num-slaves").equals("0");
        long heardNanos = heardNanos(primary, sentNanos);
        if (needsPeers()) {
            LongStream fromPeers = peers.stream().mapToLong(peer -> heardNanos(peer, sentNanos));
            heardNanos = Math.min(heardNanos, Majority.agreedNanos(fromPeers, Majority.of(known) - 1));
        }
        votes.put(sentinel, new Vote(field(primary, "ip"), Integer.parseInt(field(primary, "port")), heardNanos));
    }

    /** Returns when a majority had last heard from the primary at this address. */
    synchronized long confirmedNanos(String host, int port) {
        return Majority.agreedNanos(
                votes.values().stream()
                        .filter(vote -> vote.host().equals(host) && vote.port() == port)
                        .mapToLong(Vote::heardNanos),
                Majority.of(listed));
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
