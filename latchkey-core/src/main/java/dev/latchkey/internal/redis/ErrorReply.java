package dev.latchkey.internal.redis;

import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;

/** An error that came as a reply, from Redis or from a proxy in front of it. */
record ErrorReply(String text) {
    private static final Set<String> NOT_NOW =
            Set.of("LOADING", "BUSY", "READONLY", "MASTERDOWN", "TRYAGAIN", "CLUSTERDOWN", "NOREPLICAS");

    /** Redis gives these before a script starts, or at the latest in place of its first write. The last is our own. */
    private static final Set<String> BEFORE_ANY_WRITE =
            Set.of("NOSCRIPT", "MOVED", "ASK", "CROSSSLOT", "NOAUTH", "WRONGPASS", "OOM", "MISCONF", "NOTSTRING");

    private static final Pattern IN_SCRIPT = Pattern.compile("^ERR Error running script|user_script");
    private static final Pattern NO_SUCH_COMMAND =
            Pattern.compile("(?i)unknown (sub)?command|unsupported|not support|not allowed|forbidden|support disabled");

    /**
     * Returns the reply with which a server has refused a question for good.
     *
     * @throws CompletionException with the error, if it is no reply, means "not now", or asks for a password
     */
    static ErrorReply lasting(Throwable error) {
        ErrorReply reply = ErrorTranslator.errorReply(error);
        if (reply == null || reply.isPassing() || reply.code().equals("NOAUTH")) {
            throw new CompletionException(error);
        }
        return reply;
    }

    /** Returns the first word. Redis 6.2 wraps the errors of a script's commands in a text of its own. */
    String code() {
        int wrapped = text.startsWith("ERR Error running script") ? text.indexOf(" -") : -1;
        return text.substring(wrapped < 0 ? 0 : wrapped + 2).split(" ", 2)[0];
    }

    /** Returns whether it means "not now". */
    boolean isPassing() {
        return NOT_NOW.contains(code());
    }

    /** Returns whether the command is one that this user or this service does not have. */
    boolean deniesCommand() {
        return code().equals("NOPERM") || NO_SUCH_COMMAND.matcher(text).find();
    }

    /** Returns whether the call is known to have changed nothing. A script that fails halfway keeps its writes. */
    boolean ranNothing() {
        return isPassing()
                || BEFORE_ANY_WRITE.contains(code())
                || (!isInScript() && (code().equals("NOPERM") || text.startsWith("ERR unknown command")));
    }

    /** Returns whether it says nothing about the call, as when a proxy has lost its server. That is a lost reply. */
    boolean isInconclusive() {
        return !ranNothing() && !isInScript() && !deniesCommand();
    }

    private boolean isInScript() {
        return IN_SCRIPT.matcher(text).find();
    }
}
