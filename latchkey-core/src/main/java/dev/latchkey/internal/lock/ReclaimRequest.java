package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.lease.DetachedOwnerIds;
import dev.latchkey.internal.lease.Reclaim;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.GracePeriod;
import dev.latchkey.internal.redis.LateArguments;
import dev.latchkey.internal.redis.Reply;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Packs a reclaim for {@code reclaim.lua} and reads its result. */
record ReclaimRequest(LockKeys keys, Reclaim reclaim, Consumer<Renewal> onEnd) implements Batcher.Request {
    private static final LockScript SCRIPT = LockScript.beside(ReclaimRequest.class, "reclaim.lua");

    /**
     * Returns what starts a call, in a slot, for any number of reclaims. The call's last arguments describe the server,
     * so they are written only when it is known which one gets it.
     */
    static IntFunction<Call> calls(KeyLayout layout) {
        return slot -> SCRIPT.newCall(layout, slot).lateArguments((server, nowNanos) -> {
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
        call.key(DetachedOwnerIds.digestOf(reclaim.owner()).map(keys::used).orElseGet(keys::holders));
        call.arg(reclaim.owner()).arg(reclaim.millis()).arg(reclaim.renewed());
        call.arg(NANOSECONDS.toMicros(reclaim.seenNanos()));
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
