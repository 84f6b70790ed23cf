package dev.latchkey.internal.redis.lettuce;

import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisCredentialsProvider.ImmediateRedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StaticCredentialsProvider;

/**
 * Keeps the handshake on the I/O thread. Lettuce 7 signs in from another thread unless the credentials say that they are
 * at hand. It may then return a connection that still rejects commands, or log a stack trace if the client closes.
 *
 * <p>An old Lettuce cannot load this class, so check the {@link LettuceVersion} first.
 */
final class ImmediateCredentials {
    private ImmediateCredentials() {}

    /** Takes only a URI whose credentials never change. */
    static void setOn(RedisURI uri) {
        RedisCredentialsProvider given = uri.getCredentialsProvider();
        if (!(given instanceof ImmediateRedisCredentialsProvider)) {
            uri.setCredentialsProvider(new StaticCredentialsProvider(
                    given.resolveCredentials().toFuture().join()));
        }
    }
}
