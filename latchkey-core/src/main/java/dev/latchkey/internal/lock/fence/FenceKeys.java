package dev.latchkey.internal.lock.fence;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Slots;

/** The keys of one fenced value. The names are the stored format, described in {@code docs/maintainers/layout.md}. */
@SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
record FenceKeys(int slot, byte[] value, byte[] fence) {
    /** Returns the keys of the fenced value stored at this key. */
    static FenceKeys of(String key) {
        byte[] value = key.getBytes(UTF_8);
        int slot = Slots.of(value);
        return new FenceKeys(slot, value, Keys.inSlot(slot, "fence:" + key));
    }
}
