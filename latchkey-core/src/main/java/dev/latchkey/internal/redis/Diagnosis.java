package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.Failure.Kind;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Turns what Lettuce throws into one sentence that names the cause. Lettuce's exceptions go no further, and neither
 * does any text from the handshake, in which a server can quote the password back.
 */
final class Diagnosis {
    private static final Set<String> NOT_NOW =
            Set.of("LOADING", "BUSY", "READONLY", "MASTERDOWN", "TRYAGAIN", "CLUSTERDOWN", "NOREPLICAS");

    private Diagnosis() {}

    /** Returns the text of Redis's error reply, or null if this error is not one. */
    static @Nullable String errorReply(Throwable error) {
        RedisCommandExecutionException reply = find(error, RedisCommandExecutionException.class);
        return reply == null ? null : reply.getMessage();
    }

    /** Returns whether this error is Redis's answer to a user who lacks an ACL right. */
    static boolean isDenied(Throwable error) {
        return Objects.toString(errorReply(error)).startsWith("NOPERM");
    }

    /** Returns the code of an error reply. Redis 6.2 wraps the errors of a script's commands in a text of its own. */
    static String code(String errorReply) {
        int wrapped = errorReply.startsWith("ERR Error running script") ? errorReply.indexOf(" -") : -1;
        return errorReply.substring(wrapped < 0 ? 0 : wrapped + 2).split(" ", 2)[0];
    }

    /** Returns whether an error reply means "not now". */
    static boolean isPassing(String errorReply) {
        return NOT_NOW.contains(code(errorReply));
    }

    /** Explains an error reply to a script. */
    static Failure ofErrorReply(String server, String errorReply) {
        String code = code(errorReply);
        String advice = switch (code) {
            case "NOAUTH" -> "Put the password in the URL, as in redis://:password@host.";
            case "NOPERM" -> "Give the ACL user the rights that Latchkey's manual lists.";
            case "MOVED" -> "It is a cluster node: allow this user CLUSTER SLOTS, and connect again.";
            case "OOM" -> "Free some memory or raise maxmemory.";
            case "READONLY" -> "Connect to the primary, not to a replica.";
            default -> "";
        };
        String message = server + " refused the call (" + errorReply.strip() + "). " + advice;
        return new Failure(isPassing(errorReply) ? Kind.UNAVAILABLE : Kind.REJECTED, message.strip(), false, null);
    }

    /** Explains a connection that could not be opened. */
    static Failure ofDial(String server, Throwable error) {
        String start = "Cannot connect to " + server + ": ";
        String errorReply = errorReply(error);
        if (errorReply != null) {
            boolean passing = isPassing(errorReply) || errorReply.contains("max number of clients");
            return new Failure(passing ? Kind.UNAVAILABLE : Kind.REJECTED, start + handshake(errorReply), false, null);
        }
        IndependentServers.Unfit unfit = find(error, IndependentServers.Unfit.class);
        if (unfit != null) {
            return new Failure(Kind.REJECTED, "Cannot use " + server + ": " + unfit.getMessage(), false, null);
        }
        if (says(error, IllegalStateException.class, "RedisURI is not available")) {
            String cause = "the Lettuce client has no URL, so create it with one.";
            return new Failure(Kind.REJECTED, start + cause, false, null);
        }
        SSLException tls = find(error, SSLException.class);
        if (tls != null && !Objects.toString(tls.getMessage()).contains("timed out")) {
            String cause = "TLS failed, so check that the port speaks TLS and that this JVM trusts its certificate.";
            return new Failure(Kind.REJECTED, start + cause, false, fromJdk(tls));
        }
        return new Failure(Kind.UNAVAILABLE, start + network(error), false, fromJdk(find(error, IOException.class)));
    }

    /** Returns whether a dial's failure says only that the connection closed, in either of Lettuce's two ways. */
    static boolean isUnexplained(Throwable error) {
        return says(error, IllegalStateException.class, "RedisHandshakeHandler not registered")
                || says(error, RedisConnectionException.class, "Connection closed prematurely");
    }

    private static String handshake(String errorReply) {
        if (errorReply.startsWith("WRONGPASS") || errorReply.contains("invalid password")) {
            return "the user name or the password is wrong.";
        } else if (errorReply.startsWith("NOAUTH")) {
            return "it requires a password, so put one in the URL, as in redis://:password@host.";
        } else if (errorReply.contains("without any password configured")) {
            return "it has no password, so remove the one in the URL.";
        } else if (errorReply.contains("DB index") || errorReply.contains("SELECT is not allowed")) {
            return "it has no database of the number in the URL.";
        } else if (errorReply.contains("No such master")) {
            return "they watch no group of that name, so check what follows # in the URL.";
        } else if (errorReply.contains("max number of clients")) {
            return "it has reached its limit on clients (maxclients).";
        }
        if (isPassing(errorReply)) {
            return "it is not ready (" + code(errorReply) + "), so try again shortly.";
        }
        return "it answered the handshake with " + code(errorReply) + ", so check its version and the user's rights.";
    }

    private static String network(Throwable error) {
        if (find(error, UnknownHostException.class) != null) {
            return "the host name is unknown, so check its spelling.";
        }
        ConnectException connect = find(error, ConnectException.class);
        if (connect != null && Objects.toString(connect.getMessage()).contains("refused")) {
            return "the connection was refused, so check the address and that Redis is running.";
        }
        if (connect != null
                || find(error, TimeoutException.class) != null
                || find(error, RedisCommandTimeoutException.class) != null) {
            return "it did not answer in time, so check the address and the network.";
        }
        return "the connection ended during the handshake, so check the address and whether it needs rediss://.";
    }

    /** Keeps a cause for its detail only if its whole chain is the JDK's. */
    private static @Nullable Throwable fromJdk(@Nullable Throwable error) {
        return chainOf(error).allMatch(link -> link.getClass().getModule().equals(Object.class.getModule()))
                ? error
                : null;
    }

    private static boolean says(Throwable error, Class<? extends Throwable> type, String start) {
        return chainOf(error)
                .filter(type::isInstance)
                .anyMatch(link -> Objects.toString(link.getMessage()).startsWith(start));
    }

    private static <T extends Throwable> @Nullable T find(Throwable error, Class<T> type) {
        return chainOf(error)
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElse(null);
    }

    private static Stream<Throwable> chainOf(@Nullable Throwable error) {
        return error == null ? Stream.empty() : Stream.concat(Stream.of(error), chainOf(error.getCause()));
    }
}
