package dev.latchkey.internal.lock;

import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import java.util.Optional;

/**
 * Who held a lock when {@code read-holder.lua} looked.
 *
 * @param fingerprint identifies the key's content exactly, whatever its type or encoding
 * @param expiryMillis tells apart another program's holds that have the same content. See {@code lock-key.lua}
 */
public record SeenHolder(String owner, String fingerprint, long expiryMillis) {
    private static final LockScript SCRIPT = LockScript.beside(SeenHolder.class, "read-holder.lua");

    /** Returns the call that looks. */
    public static Call call(KeyLayout layout, LockKeys keys) {
        return SCRIPT.newCall(layout, keys.slot()).key(keys.lock());
    }

    /** Reads its reply, which is empty for a free lock. */
    public static Optional<SeenHolder> read(Reply reply) {
        return reply.hasNext()
                ? Optional.of(new SeenHolder(reply.nextText(), reply.nextText(), reply.nextLong()))
                : Optional.empty();
    }

    /** Returns this holder by its content alone, which is also all that the servers of a quorum agree on. */
    public SeenHolder withAnyExpiry() {
        return new SeenHolder(owner, fingerprint, -1);
    }
}
