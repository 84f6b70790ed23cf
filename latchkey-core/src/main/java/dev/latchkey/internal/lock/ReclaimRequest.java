package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.LateArguments;
import dev.latchkey.internal.redis.Reply;
import java.util.List;
import java.util.function.Consumer;

/**
 * Packs a request for {@code reclaim.lua}, which puts a held lock's key back on a server that has lost it.
 *
 * @param millis for how long the key must live at least
 * @param renewed whether the lease is, so that a key which is there may lack its latest renewals
 * @param seenNanos when Redis was last known to have the key
 */
record ReclaimRequest(
        LockKeys keys, String owner, long millis, boolean renewed, long seenNanos, Consumer<Renewal> onEnd)
        implements Batcher.Request {
    static Call newCall(Layout layout, int slot) {
        return new Call(layout.reclaim, slot).withBackup().lateArguments((server, nowNanos) -> {
            GracePeriod grace = server.grace();
            List<String> arguments = List.of(
                    Long.toString(NANOSECONDS.toMicros(grace.noticedNanos())),
                    Long.toString(grace.covers(nowNanos) ? grace.endMillis() : 0));
            return new LateArguments.Written(arguments, null);
        });
    }

    @Override
    public void writeTo(Call call) {
        call.key(keys.lock()).key(keys.deadlines());
        call.arg(owner).arg(millis).arg(renewed).arg(NANOSECONDS.toMicros(seenNanos));
    }

    @Override
    public void replied(Reply reply) {
        onEnd.accept(reply.nextFlag() ? Renewal.RENEWED : Renewal.LOST);
    }

    /** A server that refuses the script would refuse it again, and cannot be shown to have the key. */
    @Override
    public void failed(Failure failure) {
        onEnd.accept(failure.kind() == Failure.Kind.UNAVAILABLE ? Renewal.UNKNOWN : Renewal.LOST);
    }
}
