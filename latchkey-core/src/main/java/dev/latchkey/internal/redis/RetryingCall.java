package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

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
 * So may one that was answered with an error, unless Redis is known to give that error before a script writes.
 * The count and the end share a monitor, so a call that is reported as never sent is never sent afterwards.
 *
 * <p>A call that must wait out its server's {@link GracePeriod} is held back here, unsent, and the wait counts to its deadline.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback ends the exchange or starts its next step.
final class RetryingCall {
    private static final int REDIRECTIONS_IN_A_ROW = 4;

    /** A call that waits out a grace looks this often whether its server is still the primary. */
    private static final long GRACE_POLL_NANOS = MILLISECONDS.toNanos(250);

    private final ScriptRunner runner;
    private final Call call;
    private final Receiver receiver;

    private boolean ended;
    private int unansweredCopies;
    private int redirections;
    private Scheduler.@Nullable Alarm deadline;
    private @Nullable Failure lastSetback;
    private long lastSetbackNanos;

    RetryingCall(ScriptRunner runner, Call call, Receiver receiver) {
        this.runner = runner;
        this.call = call;
        this.receiver = receiver;
    }

    void start(long timeLeftNanos) {
        synchronized (this) {
            deadline = runner.scheduler.after(timeLeftNanos, this::timeOut);
        }
        if (timeLeftNanos > 0) {
            attempt();
        }
    }

    private void attempt() {
        Optional<Failure> undiscovered = runner.topology.undiscovered();
        if (undiscovered.isPresent()) {
            retry(undiscovered.get());
        } else {
            attempt(runner.topology.primaryOf(call.slot), false);
        }
    }

    /** A copy is "asking" if it goes to the node that is importing the slot. */
    private void attempt(Server server, boolean asking) {
        Route route = runner.routeTo(server);
        route.link.connection().whenComplete((wire, error) -> {
            if (error == null) {
                new Copy(route, wire, asking).send(false);
            } else {
                retry(ErrorTranslator.ofDial(server.name(), error));
            }
        });
    }

    /** One sending of the call over one connection. */
    private final class Copy implements Acknowledger.Pending {
        private final Route route;
        private final Wire wire;
        private final boolean asking;

        private long sentNanos;
        private LateArguments.@Nullable Listener listener;
        private List<Object> values = List.of();

        Copy(Route route, Wire wire, boolean asking) {
            this.route = route;
            this.wire = wire;
            this.asking = asking;
        }

        void send(boolean withSource) {
            sentNanos = runner.scheduler.nowNanos();
            if (!mayLeave() || !countCopies(1)) {
                return;
            }
            Incarnation server = wire.incarnation();
            StatefulRedisConnection<byte[], byte[]> connection = wire.connection();
            boolean replicated = server.replicas.applies();
            boolean awaitsReplicas = replicated && call.needsReplicas();
            LateArguments.Written postscript = call.writePostscript(server, sentNanos);
            listener = postscript.listener();
            AsyncCommand<byte[], byte[], List<Object>> command = new AsyncCommand<>(new Command<>(
                    withSource ? CommandType.EVAL : CommandType.EVALSHA,
                    new ArrayOutput<>(ByteArrayCodec.INSTANCE),
                    call.encode(withSource, runner, server, awaitsReplicas, postscript.arguments())));
            command.whenComplete((reply, error) -> {
                if (error != null) {
                    recover(error);
                    return;
                }
                values = reply;
                if (awaitsReplicas) {
                    route.acknowledger(wire, runner).add(this);
                } else {
                    deliver(!replicated);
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

        /** Returns true, or else sees to what becomes of the call. */
        private boolean mayLeave() {
            Incarnation server = wire.incarnation();
            Failure evicting = call.refusesEviction() ? server.evictionRefusal() : null;
            long graceNanos = call.waitsForGrace() ? server.grace().endNanos() - sentNanos : 0;
            if (server.info().isReplica()) {
                // If it has been promoted since, only a new connection learns of its grace.
                refused(new ErrorReply("READONLY It is a replica."));
            } else if (!wire.connection().isOpen()) {
                reconnect();
            } else if (evicting != null) {
                fail(evicting);
            } else if (graceNanos <= 0) {
                return true;
            } else if (note(Failure.unavailable(route.server + " has just started or been promoted, and is in its grace"
                    + " period for another " + (NANOSECONDS.toMillis(graceNanos) + 1) + " ms. Try again."))) {
                runner.scheduler.after(Math.min(graceNanos, GRACE_POLL_NANOS), RetryingCall.this::attempt);
            }
            return false;
        }

        private void deliver(boolean settled) {
            if (listener != null) {
                listener.answered(new String((byte[]) values.get(values.size() - 1), UTF_8), settled);
                values = values.subList(0, values.size() - 1);
            }
            succeed(values, sentNanos, wire.incarnation().grace().covers(sentNanos));
        }

        private void recover(Throwable error) {
            ErrorReply errorReply = ErrorTranslator.errorReply(error);
            if (errorReply == null) {
                reconnect();
                return;
            }
            if (!countCopies(errorReply.ranNothing() ? -1 : 0)) {
                return;
            }
            String code = errorReply.code();
            Optional<Server> elsewhere = code.equals("MOVED") || code.equals("ASK")
                    ? runner.topology.redirect(route.server, errorReply.text())
                    : Optional.empty();
            if (code.equals("NOSCRIPT")) {
                send(true);
            } else if (code.equals("TRYAGAIN") && call.isDivisible()) {
                // The batcher takes it apart.
                fail(new Failure(Failure.Kind.REJECTED, errorReply.text(), false, null));
            } else if (elsewhere.isEmpty()) {
                refused(errorReply);
            } else if (++redirections % REDIRECTIONS_IN_A_ROW != 0) {
                attempt(elsewhere.get(), code.equals("ASK"));
            } else {
                retry(Failure.unavailable("The cluster's nodes disagree about who has slot " + call.slot + "."));
            }
        }

        @Override
        public void refused(ErrorReply errorReply) {
            if (errorReply.code().equals("READONLY")) {
                route.link.drop(wire); // A demoted primary. Its address may lead to the new one.
            }
            Failure failure = ErrorTranslator.ofErrorReply(route.server.name(), errorReply);
            if (failure.kind() == Failure.Kind.UNAVAILABLE) {
                retry(failure);
            } else {
                fail(failure);
            }
        }

        private void reconnect() {
            route.link.drop(wire);
            // After a refusal, it was this client that hung up.
            retry(standingSetback()
                    .orElseGet(() -> Failure.unavailable("The connection to " + route.server + " was lost.")));
        }

        @Override
        public void acknowledged() {
            deliver(true);
        }

        @Override
        public boolean heldUpBy(Failure setback) {
            return note(setback);
        }

        @Override
        public void broken() {
            reconnect();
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
            lastSetbackNanos = runner.scheduler.nowNanos();
            runner.obstacle = setback;
        }
        return !ended;
    }

    /** A setback explains the call's end unless a later copy has been met with silence for long. */
    private synchronized Optional<Failure> standingSetback() {
        long ageNanos = runner.scheduler.nowNanos() - lastSetbackNanos;
        boolean outdated = unansweredCopies > 0 && ageNanos > runner.timeout().toNanos() / 2;
        return outdated ? Optional.empty() : Optional.ofNullable(lastSetback);
    }

    private void retry(Failure setback) {
        if (note(setback)) {
            runner.topology.suspect();
            runner.scheduler.after(runner.retryNanos(), this::attempt);
        }
    }

    private void timeOut() {
        runner.topology.suspect();
        fail(standingSetback()
                .or(runner.topology::undiscovered)
                .orElseGet(() -> Failure.unavailable(runner.topology.primaryOf(call.slot) + " did not answer within "
                        + Require.spell(runner.timeout()) + ".")));
    }

    private void succeed(List<Object> values, long sentNanos, boolean inGrace) {
        boolean resent;
        synchronized (this) {
            if (!end()) {
                return;
            }
            resent = unansweredCopies > 1;
        }
        runner.obstacle = null;
        receiver.replied(new Reply(values, resent, sentNanos, inGrace));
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
        runner.forget(this);
        return true;
    }
}
