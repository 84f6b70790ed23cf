package dev.latchkey.internal.redis;

/** The keys that belong to a server or a slot, and to no lock or sale. */
public final class ServerKeys {
    private ServerKeys() {}

    /** Returns the key that {@code envelope.lua} writes to, so that {@code WAIT} has a write to confirm. */
    public static byte[] witness(int slot) {
        return Keys.inSlot(slot, "witness");
    }

    /** Returns a key that never exists, for {@code envelope.lua}. */
    public static byte[] absent(int slot) {
        return Keys.inSlot(slot, "absent");
    }

    /** Returns the key by which clients agree on a server's grace period. The node's id is empty unless in a cluster. */
    public static byte[] marker(int slot, String nodeId) {
        return Keys.inSlot(slot, nodeId.isEmpty() ? "server" : "server:" + nodeId);
    }

    /** Returns the hash in which {@code backup.lua} records held locks. */
    public static byte[] backup(int slot) {
        return Keys.inSlot(slot, "held");
    }

    /** Returns a key by which a listing learns whether {@code SCAN} reaches this slot's server. */
    public static byte[] landmark(int slot) {
        return Keys.inSlot(slot, "landmark");
    }
}
