package dev.latchkey.internal.redis.connection;

import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An error that came as a reply, from Redis or from a proxy in front of it. */
public record ErrorReply(String text) {
    private static final Set<String> NOT_NOW =
            Set.of("LOADING", "BUSY", "READONLY", "MASTERDOWN", "TRYAGAIN", "CLUSTERDOWN", "NOREPLICAS");

    /** Redis gives these before a script starts, or at the latest in place of its first write. The last is from our own scripts. */
    private static final Set<String> BEFORE_ANY_WRITE =
            Set.of("NOSCRIPT", "MOVED", "ASK", "CROSSSLOT", "NOAUTH", "WRONGPASS", "OOM", "MISCONF", "NOTSTRING");

    private static final Pattern IN_SCRIPT = Pattern.compile("^ERR Error running script|user_script");
    private static final Pattern NO_SUCH_COMMAND =
            Pattern.compile("(?i)unknown (sub)?command|unsupported|not support|not allowed|forbidden|support disabled");

    private static final class Thrown extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Thrown(String text) {
            super(text, null, false, false);
        }
    }

    /** Returns the reply that this failure of a command or a dial stands for, or null if no reply came. */
    public static @Nullable ErrorReply of(Throwable error) {
        return Causes.find(error, Thrown.class)
                .map(thrown -> new ErrorReply(Objects.toString(thrown.getMessage())))
                .orElse(null);
    }

    /** Returns whether this failure is a reply with this code. */
    public static boolean hasCode(Throwable error, String code) {
        ErrorReply reply = of(error);
        return reply != null && reply.code().equals(code);
    }

    /** Returns whether this failure is Redis's answer to a user who lacks an ACL right. */
    public static boolean isDenied(Throwable error) {
        return hasCode(error, "NOPERM");
    }

    /** Returns the exception with which a command fails when it gets this reply. */
    public RuntimeException toException() {
        return new Thrown(text);
    }

    /**
     * Returns the reply with which a server has refused a question for good.
     *
     * @throws CompletionException with the error, if it is no reply, means "not now", or asks for a password
     */
    public static ErrorReply permanentOrRethrow(Throwable error) {
        ErrorReply reply = of(error);
        if (reply == null || reply.isTransient() || reply.code().equals("NOAUTH")) {
            throw new CompletionException(error);
        }
        return reply;
    }

    /** Returns the first word. Redis 6.2 wraps the errors of a script's commands in a text of its own. */
    public String code() {
        int wrapped = text.startsWith("ERR Error running script") ? text.indexOf(" -") : -1;
        return text.substring(wrapped < 0 ? 0 : wrapped + 2).split(" ", 2)[0];
    }

    /** Returns whether it means "not now". */
    public boolean isTransient() {
        return NOT_NOW.contains(code());
    }

    /** Returns whether the command is one that this user or this service does not have. */
    public boolean deniesCommand() {
        return code().equals("NOPERM") || NO_SUCH_COMMAND.matcher(text).find();
    }

    /** Returns whether the call is known to have changed nothing. A script that fails halfway keeps its writes. */
    public boolean ranNothing() {
        return isTransient()
                || BEFORE_ANY_WRITE.contains(code())
                || (!isInScript() && (code().equals("NOPERM") || text.startsWith("ERR unknown command")));
    }

    /** Returns whether it says nothing about the call, as when a proxy has lost its server. That is a lost reply. */
    public boolean isInconclusive() {
        return !ranNothing() && !isInScript() && !deniesCommand();
    }

    private boolean isInScript() {
        return IN_SCRIPT.matcher(text).find();
    }
}
