package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.Failure.Kind;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Turns what Lettuce throws into one sentence that names the cause. Lettuce's exceptions go no further, and neither
 * does any text from the handshake, in which a server can quote the password back.
 */
final class ErrorTranslator {
    private ErrorTranslator() {}

    /** Returns the error reply that this error stands for, or null if it is not one. */
    static @Nullable ErrorReply errorReply(Throwable error) {
        RedisCommandExecutionException reply = find(error, RedisCommandExecutionException.class);
        return reply == null
                ? null
                : new ErrorReply(Objects.toString(reply.getMessage()).strip());
    }

    /** Returns whether this error is a reply with this code. */
    static boolean hasCode(Throwable error, String code) {
        ErrorReply reply = errorReply(error);
        return reply != null && reply.code().equals(code);
    }

    /** Returns whether this error is Redis's answer to a user who lacks an ACL right. */
    static boolean isDenied(Throwable error) {
        return hasCode(error, "NOPERM");
    }

    /** Explains an error reply to a script. */
    static Failure ofErrorReply(String server, ErrorReply reply) {
        String advice = switch (reply.code()) {
            case "NOAUTH" -> "Put the password in the URL, as in redis://:password@host.";
            case "NOPERM" -> "Give the ACL user the rights that Latchkey's manual lists.";
            case "MOVED" -> "It is a cluster node: allow this user CLUSTER SLOTS, and connect again.";
            case "OOM" -> "Free some memory or raise maxmemory.";
            case "READONLY" -> "Connect to the primary, not to a replica.";
            default -> "";
        };
        String verb = reply.ranNothing() ? " refused the call (" : " answered the call with an error (";
        return new Failure(
                reply.isPassing() || reply.isInconclusive() ? Kind.UNAVAILABLE : Kind.REJECTED,
                (server + verb + reply.text() + "). " + advice).strip(),
                false,
                null);
    }

    /** Explains a connection that could not be opened. */
    static Failure ofDial(String server, Throwable error) {
        String start = "Cannot connect to " + server + ": ";
        ErrorReply errorReply = errorReply(error);
        if (errorReply != null) {
            boolean passing = errorReply.isPassing() || errorReply.text().contains("max number of clients");
            return new Failure(passing ? Kind.UNAVAILABLE : Kind.REJECTED, start + handshake(errorReply), false, null);
        }
        Unfit unfit = find(error, Unfit.class);
        if (unfit != null) {
            return new Failure(unfit.kind, "Cannot use " + server + ": " + unfit.getMessage(), false, null);
        }
        if (says(error, IllegalStateException.class, "RedisURI is not available")) {
            String cause = "the Lettuce client has no URL, so create it with one.";
            return new Failure(Kind.REJECTED, start + cause, false, null);
        }
        SSLException tls = find(error, SSLException.class);
        if (tls != null && !Objects.toString(tls.getMessage()).contains("timed out")) {
            String cause = says(tls, CertificateException.class, "No ")
                    ? "its certificate is for another name, so use a host name that the certificate lists."
                    : "TLS failed, so check that the port speaks TLS and that this JVM trusts its certificate.";
            return new Failure(Kind.REJECTED, start + cause, false, fromJdk(tls));
        }
        return new Failure(Kind.UNAVAILABLE, start + network(error), false, fromJdk(find(error, IOException.class)));
    }

    /** Returns whether a dial's failure says only that the connection closed, in either of Lettuce's two ways. */
    static boolean isUnexplained(Throwable error) {
        return says(error, IllegalStateException.class, "RedisHandshakeHandler not registered")
                || says(error, RedisConnectionException.class, "Connection closed prematurely");
    }

    private static String handshake(ErrorReply reply) {
        String errorReply = reply.text();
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
        } else if (reply.code().equals("BUSY")) {
            return "it is busy with a script (BUSY), so try again when that has ended, or end it with SCRIPT KILL.";
        } else if (reply.isPassing()) {
            return "it is not ready (" + reply.code() + "), so try again shortly.";
        }
        return "it answered the handshake with " + reply.code() + ", so check its version and the user's rights.";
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
