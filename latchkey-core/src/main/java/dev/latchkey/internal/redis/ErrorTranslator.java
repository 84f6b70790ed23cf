package dev.latchkey.internal.redis;

import dev.latchkey.internal.redis.Failure.Kind;
import dev.latchkey.internal.redis.connection.Causes;
import dev.latchkey.internal.redis.connection.ErrorReply;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Turns an error reply or a failed dial into one sentence that names the cause and the cure. The driver's exceptions go no
 * further, and neither does any text from the handshake, in which a server can quote the password back.
 */
public final class ErrorTranslator {
    private ErrorTranslator() {}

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
                reply.isTransient() || reply.isInconclusive() ? Kind.UNAVAILABLE : Kind.REJECTED,
                (server + verb + reply.text() + "). " + advice).strip(),
                false,
                null);
    }

    /** Explains a connection that could not be opened. */
    public static Failure ofDial(String server, Throwable error) {
        String start = "Cannot connect to " + server + ": ";
        ErrorReply errorReply = ErrorReply.of(error);
        if (errorReply != null) {
            boolean isTransient = errorReply.isTransient() || errorReply.text().contains("max number of clients");
            return new Failure(
                    isTransient ? Kind.UNAVAILABLE : Kind.REJECTED, start + handshake(errorReply), false, null);
        }
        UnusableServerException unusable = find(error, UnusableServerException.class);
        if (unusable != null) {
            return unusable.toFailure(server);
        }
        SSLException tls = find(error, SSLException.class);
        if (tls != null && !Objects.toString(tls.getMessage()).contains("timed out")) {
            String cause = Causes.anySays(tls, CertificateException.class, "No ")
                    ? "its certificate is for another name, so use a host name that the certificate lists."
                    : "TLS failed, so check that the port speaks TLS and that this JVM trusts its certificate.";
            return new Failure(Kind.REJECTED, start + cause, false, fromJdk(tls));
        }
        return new Failure(Kind.UNAVAILABLE, start + network(error), false, fromJdk(find(error, IOException.class)));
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
        } else if (reply.isTransient()) {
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
        if (connect != null || find(error, TimeoutException.class) != null) {
            return "it did not answer in time, so check the address and the network.";
        }
        return "the connection ended during the handshake, so check the address and whether it needs rediss://.";
    }

    /** Keeps a cause for its detail only if its whole chain is the JDK's, since a driver's message may quote the URL. */
    private static @Nullable Throwable fromJdk(@Nullable Throwable error) {
        Module jdk = Object.class.getModule();
        return error != null
                        && Causes.of(error)
                                .allMatch(cause -> cause.getClass().getModule().equals(jdk))
                ? error
                : null;
    }

    private static <T extends Throwable> @Nullable T find(Throwable error, Class<T> type) {
        return Causes.find(error, type).orElse(null);
    }
}
