package dev.latchkey.internal.redis;

import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;

/** Refuses a server on connecting, as {@link Unfit}, where it would otherwise fail calls later. */
final class Fitness {
    private static final Pattern TOO_OLD = Pattern.compile("([0-5]\\.\\d+|6\\.[01])\\.\\d+");

    private Fitness() {}

    /** A server that denies {@code INFO} has told its version in the handshake. */
    static void checkVersion(ServerInfo info, StatefulRedisConnection<byte[], byte[]> connection) {
        String version = info.version().isEmpty() && connection instanceof StatefulRedisConnectionImpl<?, ?> known
                ? Objects.toString(known.getConnectionState().getRedisVersion())
                : info.version();
        if (TOO_OLD.matcher(version).matches()) {
            throw new Unfit("it is version " + version + ", and Latchkey needs Redis 6.2 or later, so upgrade it.");
        }
    }

    static CompletableFuture<?> checkWait(StatefulRedisConnection<byte[], byte[]> connection, int replicas) {
        return connection.async().waitForReplication(0, 1).toCompletableFuture().exceptionally(error -> {
            if (!ErrorReply.lasting(error).deniesCommand()) {
                throw new CompletionException(error);
            }
            throw new Unfit("it denies WAIT, which replicas(" + replicas + ") needs."
                    + " Give the ACL user +wait, or leave that option out if the service has no such command.");
        });
    }
}
