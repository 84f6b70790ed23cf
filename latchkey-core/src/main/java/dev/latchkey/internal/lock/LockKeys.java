package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Slots;

/** The keys of one lock, which share a slot. The names are the stored format, described in {@code docs/layout.md}. */
@SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
record LockKeys(int slot, byte[] lock, byte[] queue, byte[] deadlines, byte[] tokenCounter) {
    /** Returns the keys of the lock stored at this key. */
    static LockKeys of(String key) {
        byte[] lock = key.getBytes(UTF_8);
        int slot = Slots.of(lock);
        return new LockKeys(
                slot,
                lock,
                Keys.inSlot(slot, "queue:" + key),
                Keys.inSlot(slot, "deadlines:" + key),
                Keys.inSlot(slot, "token"));
    }

    /** Returns the channel on which this client hears that a lock is free. {@code queue.lua} builds it too. */
    static String wakeChannel(String clientId) {
        return Keys.NAMESPACE + "wake:" + clientId;
    }
}
