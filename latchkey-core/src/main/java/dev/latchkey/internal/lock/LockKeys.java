package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Slots;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The keys of one lock, which share a slot. The names are the stored format, described in {@code docs/maintainers/layout.md}. */
@SuppressWarnings("ArrayRecordComponent") // Encoded once and never compared.
public record LockKeys(int slot, byte[] lock, byte[] queue, byte[] deadlines, byte[] tokenCounter) {
    /** With a client's id after it, the channel on which that client hears of its locks. */
    static final String WAKE_CHANNEL = Keys.NAMESPACE + "wake:";

    private static final String QUEUE = "queue:";
    private static final Pattern QUEUE_KEY =
            Pattern.compile(Pattern.quote(Keys.NAMESPACE) + "\\{...}:" + QUEUE + "(.*)", Pattern.DOTALL);

    /** Returns the keys of the lock stored at this key. */
    static LockKeys of(String key) {
        byte[] lock = key.getBytes(UTF_8);
        int slot = Slots.of(lock);
        return new LockKeys(
                slot,
                lock,
                Keys.inSlot(slot, QUEUE + key),
                Keys.inSlot(slot, "deadlines:" + key),
                Keys.inSlot(slot, "token"));
    }

    /** Returns the key of its readers or permits. It is built on demand, since most locks have none. */
    byte[] holders() {
        return Keys.inSlot(slot, "holders:" + new String(lock, UTF_8));
    }

    /** Returns the key that marks a detached lease's id as used. */
    byte[] used(String digest) {
        return Keys.inSlot(slot, "used:" + digest);
    }

    /** Returns the key of the lock whose queue is at this key, if it is a queue's. */
    static Optional<String> lockOfQueue(String key) {
        Matcher queue = QUEUE_KEY.matcher(key);
        return queue.matches() ? Optional.of(queue.group(1)) : Optional.empty();
    }
}
