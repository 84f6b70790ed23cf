package dev.latchkey.localredis;

import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What one cluster node believes about another, or itself: a line of {@code CLUSTER NODES}. Two nodes that agree give
 * equal records.
 *
 * @param primaryId {@code -} for a primary
 * @param epoch the age of a primary's claim to its slots, of which the highest wins; 0 for a replica
 * @param trusted connected, and not suspected of having failed
 */
record ClusterNode(String id, int port, String primaryId, long epoch, BitSet slots, boolean trusted) {
    private static final Pattern SUSPECT_FLAGS = Pattern.compile("\\b(fail|handshake|noaddr)\\b");
    private static final int ADDRESS = 1;
    private static final int FLAGS = 2;
    private static final int PRIMARY = 3;
    private static final int EPOCH = 6;
    private static final int LINK = 7;
    private static final int SLOTS = 8;

    /** Returns all the nodes that the observer knows, sorted by port. */
    static List<ClusterNode> seenBy(LocalRedis observer) {
        return observer.call("CLUSTER", "NODES")
                .lines()
                .map(ClusterNode::parse)
                .sorted(Comparator.comparingInt(ClusterNode::port))
                .toList();
    }

    private static ClusterNode parse(String line) {
        List<String> words = List.of(line.split(" "));
        String address = words.get(ADDRESS);
        BitSet slots = new BitSet();
        for (String range : words.subList(SLOTS, words.size())) {
            boolean marksAMove = range.startsWith("[");
            if (!marksAMove) {
                String[] ends = range.split("-", 2);
                slots.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
            }
        }
        return new ClusterNode(
                words.get(0),
                Integer.parseInt(address.substring(address.indexOf(':') + 1, address.indexOf('@'))),
                words.get(PRIMARY),
                words.get(PRIMARY).equals("-") ? Long.parseLong(words.get(EPOCH)) : 0,
                slots,
                words.get(LINK).equals("connected")
                        && !SUSPECT_FLAGS.matcher(words.get(FLAGS)).find());
    }

    @Override
    public String toString() {
        String role = primaryId.equals("-") ? slots.cardinality() + " slots at epoch " + epoch : "replica";
        return port + " (" + role + (trusted ? ")" : ", in doubt)");
    }
}
