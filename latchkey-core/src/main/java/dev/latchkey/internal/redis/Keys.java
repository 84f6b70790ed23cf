package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Builds the names in Latchkey's own namespace. They are the stored format, described in {@code docs/maintainers/layout.md}.
 *
 * <p>A script's keys must share a cluster slot, and a user's key may have braces of its own, so wrapping it in a hash
 * tag would not do. A key of Latchkey's instead carries a three-character tag chosen for hashing to the same slot.
 */
public final class Keys {
    /** The start of every name that Latchkey reserves, with the layout's version. */
    public static final String NAMESPACE = "latchkey:v1:";

    private static final String TAG_ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final byte[][] SLOT_PREFIXES = slotPrefixes();

    private Keys() {}

    /** Returns the reserved key that ends in this suffix and hashes to this slot. */
    public static byte[] inSlot(int slot, String suffix) {
        byte[] prefix = SLOT_PREFIXES[slot];
        byte[] rest = suffix.getBytes(UTF_8);
        byte[] key = Arrays.copyOf(prefix, prefix.length + rest.length);
        System.arraycopy(rest, 0, key, prefix.length, rest.length);
        return key;
    }

    /** Refuses a user's key that could collide with one of Latchkey's own. */
    public static void requireUnreserved(String key) {
        if (key.startsWith(NAMESPACE)) {
            throw new IllegalArgumentException(
                    "Keys that start with '" + NAMESPACE + "' are reserved for Latchkey. Choose another name.");
        }
    }

    /** Gives each slot the first tag, in ASCII order, that hashes to it. */
    private static byte[][] slotPrefixes() {
        byte[][] prefixes = new byte[Slots.COUNT][];
        byte[] alphabet = TAG_ALPHABET.getBytes(UTF_8);
        for (byte first : alphabet) {
            for (byte second : alphabet) {
                for (byte third : alphabet) {
                    byte[] tag = {first, second, third};
                    int slot = Slots.of(tag);
                    if (prefixes[slot] == null) {
                        prefixes[slot] = (NAMESPACE + "{" + new String(tag, UTF_8) + "}:").getBytes(UTF_8);
                    }
                }
            }
        }
        return prefixes;
    }
}
