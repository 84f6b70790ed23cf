package dev.latchkey.internal.lock;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Reply;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Packs a release for {@code release.lua}.
 *
 * @param onEnd gets false if it is worth trying again
 */
record ReleaseRequest(LockKeys keys, Release release, Consumer<Boolean> onEnd) implements Batcher.Request {
    private static final Logger LOG = LoggerFactory.getLogger(ReleaseRequest.class);

    @Override
    public void writeTo(Call call) {
        call.key(keys.lock()).key(keys.queue()).key(keys.deadlines());
        call.arg("release").arg(release.owner()).arg(release.tombstone());
    }

    @Override
    public void replied(Reply reply) {
        onEnd.accept(true);
    }

    @Override
    public void failed(Failure failure) {
        if (failure.kind() == Failure.Kind.REJECTED) {
            LOG.warn(
                    "Key '{}' could not be released and is left to expire. {}",
                    new String(keys.lock(), UTF_8),
                    failure.message());
        }
        onEnd.accept(failure.kind() != Failure.Kind.UNAVAILABLE);
    }
}
