package dev.latchkey.internal.redis;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Carries one call to its end: a reply, a lasting error, or the deadline.
 *
 * <p>One copy of the call is out at a time. A copy whose connection closes is sent again on the next one, and so is a
 * copy that Redis redirects or answers with "not now". Where the call needs replicas, a reply counts only once they have
 * acknowledged it on the same socket. The exchange counts the copies that were never answered, since those may have run.
 * The count and the end share a monitor, so a call that is reported as never sent is never sent afterwards.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback ends the exchange or starts its next step.
final class Exchange {
    private static final int REDIRECTIONS_IN_A_ROW = 4;

    private final Session session;
    private final Call call;
    private final Receiver receiver;

    private boolean ended;
    private int unansweredCopies;
    private int redirections;
    private Scheduler.@Nullable Alarm deadline;
    private @Nullable Failure lastSetback;
    private long lastSetbackNanos;

    Exchange(Session session, Call call, Receiver receiver) {
        this.session = session;
        this.call = call;
        this.receiver = receiver;
    }

    void start(long timeLeftNanos) {
        synchronized (this) {
            deadline = session.scheduler.after(timeLeftNanos, this::timeOut);
        }
        if (timeLeftNanos > 0) {
            attempt();
        }
    }

    private void attempt() {
        attempt(session.topology.primaryOf(call.slot), false);
    }

    /** A copy is "asking" if it goes to the node that is importing the slot. */
    private void attempt(Server server, boolean asking) {
        Route route = session.routeTo(server);
        route.link.connection().whenComplete((connection, error) -> {
            if (error == null) {
                new Copy(route, connection, asking).send(false);
            } else {
                retry(Diagnosis.ofDial(server.name(), error));
            }
        });
    }

    /** One sending of the call over one connection. */
    private final class Copy implements Acknowledger.Pending {
        private final Route route;
        private final StatefulRedisConnection<byte[], byte[]> connection;
        private final boolean asking;
        private List<Object> values = List.of();

        Copy(Route route, StatefulRedisConnection<byte[], byte[]> connection, boolean asking) {
            this.route = route;
            this.connection = connection;
            this.asking = asking;
        }

        void send(boolean withSource) {
            if (!connection.isOpen()) {
                reconnect();
                return;
            }
            if (!countCopies(1)) {
                return;
            }
            AsyncCommand<byte[], byte[], List<Object>> command = new AsyncCommand<>(new Command<>(
                    withSource ? CommandType.EVAL : CommandType.EVALSHA,
                    new ArrayOutput<>(ByteArrayCodec.INSTANCE),
                    call.encode(withSource, session)));
            command.whenComplete((reply, error) -> {
                if (error != null) {
                    recover(error);
                } else if (call.waitsFor(session.replicas)) {
                    values = reply;
                    route.acknowledger(connection, session).add(this);
                } else {
                    succeed(reply);
                }
            });
            try {
                if (asking) {
                    connection.async().asking();
                }
                connection.dispatch(command);
            } catch (RuntimeException e) {
                command.completeExceptionally(e);
            }
        }

        private void recover(Throwable error) {
            String errorReply = Diagnosis.errorReply(error);
            if (errorReply == null) {
                reconnect();
                return;
            }
            if (!countCopies(-1)) {
                return;
            }
            String code = Diagnosis.code(errorReply);
            Optional<Server> elsewhere = code.equals("MOVED") || code.equals("ASK")
                    ? session.topology.redirect(route.server, errorReply)
                    : Optional.empty();
            if (code.equals("NOSCRIPT")) {
                send(true);
            } else if (code.equals("TRYAGAIN") && call.isDivisible()) {
                fail(new Failure(Failure.Kind.REJECTED, errorReply, false, null)); // The batcher takes it apart.
            } else if (elsewhere.isEmpty()) {
                refused(errorReply);
            } else if (++redirections % REDIRECTIONS_IN_A_ROW != 0) {
                attempt(elsewhere.get(), code.equals("ASK"));
            } else {
                retry(Failure.unavailable("The cluster's nodes disagree about who has slot " + call.slot + "."));
            }
        }

        private void refused(String errorReply) {
            if (Diagnosis.code(errorReply).equals("READONLY")) {
                route.link.drop(connection); // A demoted primary. Its address may lead to the new one.
            }
            Failure failure = Diagnosis.ofErrorReply(route.server.name(), errorReply);
            if (failure.kind() == Failure.Kind.UNAVAILABLE) {
                retry(failure);
            } else {
                fail(failure);
            }
        }

        private void reconnect() {
            route.link.drop(connection);
            // After a refusal, it was this client that hung up.
            retry(standingSetback()
                    .orElseGet(() -> Failure.unavailable("The connection to " + route.server + " was lost.")));
        }

        @Override
        public void acknowledged() {
            succeed(values);
        }

        @Override
        public boolean shortOf(long acknowledging) {
            return note(Failure.unavailable("Only " + acknowledging + " of the " + session.replicas + " required"
                    + " replicas of " + route.server + " acknowledged within " + Require.spell(session.timeout())
                    + ". Check that they are running and attached."));
        }

        @Override
        public void broken(Throwable error) {
            String errorReply = Diagnosis.errorReply(error);
            if (errorReply != null && (errorReply.startsWith("NOPERM") || errorReply.contains("unknown command"))) {
                refused(errorReply);
            } else {
                reconnect();
            }
        }
    }

    /** Returns false, and counts nothing, once the exchange has ended. */
    private synchronized boolean countCopies(int change) {
        if (!ended) {
            unansweredCopies += change;
        }
        return !ended;
    }

    /** Returns whether the exchange goes on. */
    private synchronized boolean note(Failure setback) {
        if (!ended) {
            lastSetback = setback;
            lastSetbackNanos = session.scheduler.nowNanos();
            session.obstacle = setback;
        }
        return !ended;
    }

    /** A setback explains the call's end unless a later copy has been met with silence for long. */
    private synchronized Optional<Failure> standingSetback() {
        long ageNanos = session.scheduler.nowNanos() - lastSetbackNanos;
        boolean outdated = unansweredCopies > 0 && ageNanos > session.timeout().toNanos() / 2;
        return outdated ? Optional.empty() : Optional.ofNullable(lastSetback);
    }

    private void retry(Failure setback) {
        if (note(setback)) {
            session.topology.suspect();
            session.scheduler.after(session.retryNanos(), this::attempt);
        }
    }

    private void timeOut() {
        session.topology.suspect();
        fail(standingSetback()
                .orElseGet(() -> Failure.unavailable(session.topology.primaryOf(call.slot) + " did not answer within "
                        + Require.spell(session.timeout()) + ".")));
    }

    private void succeed(List<Object> values) {
        boolean resent;
        synchronized (this) {
            if (!end()) {
                return;
            }
            resent = unansweredCopies > 1;
        }
        session.obstacle = null;
        receiver.replied(new Reply(values, resent));
    }

    void fail(Failure failure) {
        boolean unanswered;
        synchronized (this) {
            if (!end()) {
                return;
            }
            unanswered = unansweredCopies > 0;
        }
        receiver.failed(failure.afterUnansweredCopy(unanswered));
    }

    private boolean end() {
        if (ended) {
            return false;
        }
        ended = true;
        if (deadline != null) {
            deadline.cancel();
        }
        session.forget(this);
        return true;
    }
}
