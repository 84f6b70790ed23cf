package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Names every key and channel of Latchkey's own. The names are the stored format, described in {@code docs/layout.md}.
 *
 * <p>A script's keys must share a cluster slot, and a user's key may have braces of its own, so wrapping it in a hash
 * tag would not do. A side key instead carries a three-character tag chosen for hashing to the same slot.
 */
public final class Keys {
    /** The start of every name that Latchkey reserves, with the layout's version. */
    public static final String NAMESPACE = "latchkey:v1:";

    /** The channel on which clients hear which sale has changed. {@code stock/sale.lua} names it too. */
    public static final String CHANGES_CHANNEL = NAMESPACE + "changed";

    private static final String SALE_NAMES = NAMESPACE + "sales";
    private static final String TAG_ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final byte[][] SLOT_PREFIXES = slotPrefixes();

    private Keys() {}

    /** The keys of one lock. */
    @SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
    public record OfLock(int slot, byte[] lock, byte[] queue, byte[] deadlines, byte[] tokenCounter) {}

    /** The keys of one fenced value. */
    @SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
    public record OfValue(int slot, byte[] value, byte[] fence) {}

    /** The keys of one sale, in the order in which {@code stock/sale.lua} binds them. Equal if the names are. */
    public static final class OfSale {
        private static final List<String> PARTS =
                List.of("meta", "levels", "skus", "orders", "buyers", "holds", "adjustments", "events");

        private final String name;
        private final int slot;
        private final List<byte[]> keys;

        /** Names the keys of this sale. */
        public OfSale(String name) {
            this.name = name;
            this.slot = SlotHash.getSlot(name.getBytes(UTF_8));
            this.keys = Stream.concat(PARTS.stream().map(part -> "sale:" + part + ":"), Stream.of("gone:"))
                    .map(start -> side(slot, start + name))
                    .toList();
        }

        /** Returns the sale's name. */
        public String name() {
            return name;
        }

        /** Starts a call that has all the sale's keys. */
        public Call call(Script script) {
            Call call = new Call(script, slot);
            keys.forEach(call::key);
            return call;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof OfSale sale && name.equals(sale.name);
        }

        @Override
        public int hashCode() {
            return name.hashCode();
        }
    }

    /** Starts a call on the set of all sales' names. */
    public static Call onSaleNames(Script script) {
        byte[] key = SALE_NAMES.getBytes(UTF_8);
        return new Call(script, SlotHash.getSlot(key)).key(key);
    }

    /** As {@link #onSaleNames}, with the marks of purges as a second key. Its hash tag is the whole first key. */
    public static Call onSaleNamesAndMarks(Script script) {
        return onSaleNames(script).key((NAMESPACE + "{" + SALE_NAMES + "}:purging").getBytes(UTF_8));
    }

    /** Returns the keys of the lock stored at this key. */
    public static OfLock ofLock(String key) {
        byte[] lock = key.getBytes(UTF_8);
        int slot = SlotHash.getSlot(lock);
        return new OfLock(slot, lock, side(slot, "queue:" + key), side(slot, "deadlines:" + key), side(slot, "token"));
    }

    /** Returns the keys of the fenced value stored at this key. */
    public static OfValue ofValue(String key) {
        byte[] value = key.getBytes(UTF_8);
        int slot = SlotHash.getSlot(value);
        return new OfValue(slot, value, side(slot, "fence:" + key));
    }

    /** Returns the channel on which this client hears that a lock is free. {@code lock/queue.lua} builds it too. */
    public static String wakeChannel(String clientId) {
        return NAMESPACE + "wake:" + clientId;
    }

    /** Returns the channel on which a client tests whether a cluster's nodes reach each other. */
    static String probeChannel(String id) {
        return NAMESPACE + "probe:" + id;
    }

    /** Returns the key that {@code envelope.lua} writes to. */
    static byte[] witness(int slot) {
        return side(slot, "witness");
    }

    /** Returns the key by which clients agree on a server's grace. The node's id is empty unless in a cluster. */
    static byte[] serverMarker(int slot, String nodeId) {
        return side(slot, nodeId.isEmpty() ? "server" : "server:" + nodeId);
    }

    /** Returns the hash in which {@code lock/backup.lua} records held locks. */
    static byte[] backup(int slot) {
        return side(slot, "held");
    }

    /** Returns a key by which {@link KeyScan} learns whether {@code SCAN} reaches this slot's server. */
    static byte[] landmark(int slot) {
        return side(slot, "landmark");
    }

    /** Returns a key that never exists, for {@code envelope.lua}. */
    static byte[] absent(int slot) {
        return side(slot, "absent");
    }

    /** Refuses a user's key that could collide with one of Latchkey's own. */
    public static void requireUnreserved(String key) {
        if (key.startsWith(NAMESPACE)) {
            throw new IllegalArgumentException(
                    "Keys that start with '" + NAMESPACE + "' are reserved for Latchkey. Choose another name.");
        }
    }

    private static byte[] side(int slot, String suffix) {
        byte[] prefix = SLOT_PREFIXES[slot];
        byte[] rest = suffix.getBytes(UTF_8);
        byte[] key = Arrays.copyOf(prefix, prefix.length + rest.length);
        System.arraycopy(rest, 0, key, prefix.length, rest.length);
        return key;
    }

    /** Gives each slot the first tag, in ASCII order, that hashes to it. */
    private static byte[][] slotPrefixes() {
        byte[][] prefixes = new byte[SlotHash.SLOT_COUNT][];
        byte[] alphabet = TAG_ALPHABET.getBytes(UTF_8);
        for (byte first : alphabet) {
            for (byte second : alphabet) {
                for (byte third : alphabet) {
                    byte[] tag = {first, second, third};
                    int slot = SlotHash.getSlot(tag);
                    if (prefixes[slot] == null) {
                        prefixes[slot] = (NAMESPACE + "{" + new String(tag, UTF_8) + "}:").getBytes(UTF_8);
                    }
                }
            }
        }
        return prefixes;
    }
}
