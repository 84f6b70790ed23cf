package dev.latchkey.internal.redis.deployment;

import dev.latchkey.internal.redis.ServerInfo;
import dev.latchkey.internal.redis.UnusableServerException;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;

/** Refuses a server on connecting, where it would otherwise fail calls later. */
final class Requirements {
    private static final Pattern TOO_OLD = Pattern.compile("([0-5]\\.\\d+|6\\.[01])\\.\\d+");

    private Requirements() {}

    /** A server that denies {@code INFO} may still have given its version in the handshake. */
    static void checkVersion(ServerInfo info, Connection connection) {
        String version = info.version().isEmpty() ? connection.handshakeVersion() : info.version();
        if (TOO_OLD.matcher(version).matches()) {
            throw new UnusableServerException(
                    "it is version " + version + ", and Latchkey needs Redis 6.2 or later, so upgrade it.");
        }
    }

    static CompletableFuture<?> checkWait(Connection connection, int replicas) {
        return connection.send(Command.of(Command.Name.WAIT, 0, 1)).exceptionally(error -> {
            if (!ErrorReply.permanentOrRethrow(error).deniesCommand()) {
                throw new CompletionException(error);
            }
            throw new UnusableServerException("it denies WAIT, which replicas(" + replicas + ") needs."
                    + " Give the ACL user +wait, or leave that option out if the service has no such command.");
        });
    }
}
