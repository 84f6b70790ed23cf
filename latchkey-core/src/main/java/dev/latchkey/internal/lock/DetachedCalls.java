package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.lease.DetachedOwnerIds;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * Packs the calls of one detached lease for {@code detached-lease.lua}, and reads their replies.
 *
 * @param digest stands for the lease's id, which is a secret and goes no further than {@link #of}
 */
record DetachedCalls(LockSettings settings, String key, LockKeys keys, String digest) {
    /** Where all clients hear of detached leases, since any of them may wait for one or keep it. */
    static final String CHANNEL = LockKeys.WAKE_CHANNEL + DetachedOwnerIds.CLIENT;

    /** With a digest after it, the message that a lease has been released. */
    static final String RELEASED_MESSAGE = "released ";

    private static final int DIGEST_BYTES = 16;
    private static final long OVER = -1;

    private static final LockScript SCRIPT = LockScript.beside(
            DetachedCalls.class,
            "detached-lease.lua",
            script -> ClaimRequest.withResults(script)
                    .with("OVER", OVER)
                    .with("DETACHED_WAITER_TAG", DetachedOwnerIds.WAITER_TAG)
                    .with("DETACHED_TAG_FORMAT", DetachedOwnerIds.HOLDER_LUA_FORMAT)
                    .with("DETACHED_CHANNEL", CHANNEL)
                    .with("RELEASED_MESSAGE", RELEASED_MESSAGE));

    /** What Redis said. */
    sealed interface Answer {}

    /** The lease holds the lock, whose key had this long to live at some time after the call was sent. */
    record Granted(String owner, long millisLeft, long token, long sentNanos) implements Answer {}

    /** The rival holds the lock, or is first in its queue. The time is as in {@code claim-release.lua}. */
    record Refused(String rival, long millisLeft) implements Answer {}

    /** The lease has ended, or was never granted. */
    record Over() implements Answer {}

    static DetachedCalls of(LockSettings settings, String key, String leaseId) {
        try {
            // The length keeps one key and id from passing for another.
            byte[] text = (key.length() + ":" + key + leaseId).getBytes(UTF_8);
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text);
            return new DetachedCalls(
                    settings, key, LockKeys.of(key), HexFormat.of().formatHex(digest, 0, DIGEST_BYTES));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JVM has SHA-256.", e);
        }
    }

    Call claim(String waiter, long leaseMillis, boolean queueIfRefused) {
        Call call = start("claim").arg(waiter).arg(leaseMillis).arg(queueIfRefused);
        return call.afterGrace().unlessEvicting().acknowledged();
    }

    Call renew() {
        return start("renew").acknowledged();
    }

    Call release() {
        return start("release").arg(settings.registryKey());
    }

    private Call start(String verb) {
        Call call = SCRIPT.newCall(settings.layout(), keys.slot());
        call.key(keys.lock()).key(keys.queue()).key(keys.deadlines()).key(keys.tokenCounter());
        return call.key(keys.used(digest)).arg(verb).arg(digest);
    }

    static RuntimeException claimException(Failure failure) {
        return failure.toWriteException("The lease may hold the lock. Repeat the call, or release the lease.");
    }

    static Answer read(Reply reply) {
        long result = reply.nextLong();
        if (result == OVER) {
            return new Over();
        }
        return result == ClaimRequest.GRANTED
                ? new Granted(reply.nextText(), reply.nextLong(), reply.nextLong(), reply.sentNanos())
                : new Refused(reply.nextText(), reply.nextLong());
    }
}
