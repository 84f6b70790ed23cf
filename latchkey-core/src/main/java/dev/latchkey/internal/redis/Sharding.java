package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * How a deployment spreads its keys over servers, which decides whose keys may share a call.
 *
 * @param checksSlots whether it refuses a script with keys of two slots. Unlike the kind, this is the same for all users
 */
public record Sharding(Kind kind, boolean checksSlots) {
    /** Before Redis has answered. */
    public static final Sharding UNDISCOVERED = new Sharding(Kind.UNDISCOVERED, true);

    /** One primary that has all keys. */
    public static final Sharding NONE = new Sharding(Kind.NONE, false);

    /** A Redis Cluster. */
    public static final Sharding CLUSTER = new Sharding(Kind.CLUSTER, true);

    /** What is known to stand behind the address. */
    public enum Kind {
        /** Redis has not answered yet. */
        UNDISCOVERED,
        /** One server, which says that it has no cluster support. */
        NONE,
        /** A Redis Cluster. */
        CLUSTER,
        /** One address that does not say. It may be a proxy that sends a call to the server of its first key. */
        UNKNOWN,
        /** One address behind which several servers have answered. */
        PROXIED
    }

    /** Returns whether the client routes by slot itself. */
    public boolean isCluster() {
        return kind == Kind.CLUSTER;
    }

    /** A proxy may hash keys in its own way, so even two of one slot can be on different servers there. */
    Lane laneOf(int slot, byte[] firstKey) {
        return switch (kind) {
            case NONE -> Lane.ALL;
            case CLUSTER -> new Lane(slot, "", false);
            default -> new Lane(slot, new String(firstKey, UTF_8), kind == Kind.UNDISCOVERED);
        };
    }
}
