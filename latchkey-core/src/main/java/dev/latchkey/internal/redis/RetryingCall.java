package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Carries one call to its end: a reply, a lasting error, or the deadline.
 *
 * <p>One copy of the call is out at a time. A copy whose connection closes is sent again on the next one, and so is a
 * copy that Redis redirects or answers with "not now". Where the call needs replicas, a reply counts only once they have
 * acknowledged it on the same socket. This class counts the copies that were never answered, since those may have run.
 * So may one that was answered with an error, unless Redis is known to give that error before a script writes.
 * The count and the end share a monitor, so a call that is reported as never sent is never sent afterwards.
 *
 * <p>A call that must wait out its server's {@link GracePeriod} is held back here, unsent, and the wait counts to its deadline.
 * Its steps run on the thread that causes them: the caller's, an I/O thread, or the timer.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback ends the call or starts its next step.
final class RetryingCall {
    private static final int REDIRECTIONS_IN_A_ROW = 4;

    /** A call that waits out a grace period checks this often whether its server is still the primary. */
    private static final long GRACE_POLL_NANOS = MILLISECONDS.toNanos(250);

    private final Call call;
    private final Receiver receiver;
    private final Routes routes;
    private final Scheduler scheduler;
    private final Owner owner;

    private boolean ended;
    private int unansweredCopies;
    private int redirections;
    private Scheduler.@Nullable Alarm deadline;
    private @Nullable Failure lastSetback;
    private long lastSetbackNanos;

    /** Keeps track of all calls in progress. No method may block, since some are called under the call's monitor. */
    interface Owner {
        long retryDelayNanos();

        void heldUp(Failure setback);

        void ended(RetryingCall call, boolean succeeded);
    }

    RetryingCall(Call call, Receiver receiver, Routes routes, Owner owner) {
        this.call = call;
        this.receiver = receiver;
        this.routes = routes;
        this.scheduler = routes.scheduler();
        this.owner = owner;
    }

    void start(long timeLeftNanos) {
        synchronized (this) {
            deadline = scheduler.after(timeLeftNanos, this::timeOut);
        }
        if (timeLeftNanos > 0) {
            attempt();
        }
    }

    private void attempt() {
        Router router = routes.router();
        Optional<Failure> undiscovered = router.undiscovered();
        if (undiscovered.isPresent()) {
            retry(undiscovered.get());
        } else {
            attempt(router.primaryOf(call.slot()), false);
        }
    }

    /** A copy is "asking" if it goes to the node that is importing the slot. */
    private void attempt(Server server, boolean asking) {
        Route route = routes.to(server);
        route.connection().get().whenComplete((open, error) -> {
            if (error == null) {
                new Copy(route, open, asking).send(false);
            } else {
                retry(ErrorTranslator.ofDial(server.name(), error));
            }
        });
    }

    /** One sending of the call over one connection. */
    private final class Copy implements ReplicaWait.Pending {
        private final Route route;
        private final ExaminedConnection open;
        private final boolean asking;

        private long sentNanos;
        private LateArguments.@Nullable Listener listener;
        private List<Object> values = List.of();

        Copy(Route route, ExaminedConnection open, boolean asking) {
            this.route = route;
            this.open = open;
            this.asking = asking;
        }

        void send(boolean withSource) {
            sentNanos = scheduler.nowNanos();
            if (!mayLeave() || !countCopies(1)) {
                return;
            }
            Incarnation server = open.incarnation();
            boolean replicated = server.replicas().applies();
            boolean awaitsReplicas = replicated && call.needsReplicas();
            LateArguments.Written late = call.writeLateArguments(server, sentNanos);
            listener = late.listener();
            Command command =
                    call.toCommand(withSource, routes.router().sharding(), server, awaitsReplicas, late.arguments());
            CompletableFuture<List<Object>> answer = new CompletableFuture<>();
            answer.whenComplete((reply, error) -> {
                if (error != null) {
                    recover(error);
                    return;
                }
                values = reply;
                if (awaitsReplicas) {
                    route.replicaWaitOn(open).add(this);
                } else {
                    deliver(!replicated);
                }
            });
            if (asking) {
                open.connection().send(Command.of(Command.Name.ASKING));
            }
            open.connection().send(command, answer);
            if (awaitsReplicas) {
                route.replicaWaitOn(open).anticipate();
            }
        }

        /** Returns whether the copy may be sent now. If not, the call has been failed or its next attempt scheduled. */
        private boolean mayLeave() {
            Incarnation server = open.incarnation();
            Failure evicting = call.refusesEviction() ? server.evictionRefusal() : null;
            long graceNanos = call.waitsForGrace() ? server.grace().endNanos() - sentNanos : 0;
            if (server.info().isReplica()) {
                // If it has been promoted since, only a new connection learns of its grace period.
                refused(new ErrorReply("READONLY It is a replica."));
            } else if (!open.connection().isOpen()) {
                reconnect();
            } else if (evicting != null) {
                fail(evicting);
            } else if (graceNanos <= 0) {
                return true;
            } else if (heldUp(
                    Failure.unavailable(route.server() + " has just started or been promoted, and is in its grace"
                            + " period for another " + (NANOSECONDS.toMillis(graceNanos) + 1) + " ms. Try again."))) {
                scheduler.after(Math.min(graceNanos, GRACE_POLL_NANOS), RetryingCall.this::attempt);
            }
            return false;
        }

        private void deliver(boolean settled) {
            if (listener != null) {
                listener.answered(new String((byte[]) values.get(values.size() - 1), UTF_8), settled);
                values = values.subList(0, values.size() - 1);
            }
            succeed(values, sentNanos, open.incarnation().grace().covers(sentNanos));
        }

        private void recover(Throwable error) {
            ErrorReply errorReply = ErrorReply.of(error);
            if (errorReply == null) {
                reconnect();
                return;
            }
            if (!countCopies(errorReply.ranNothing() ? -1 : 0)) {
                return;
            }
            String code = errorReply.code();
            Optional<Server> elsewhere = code.equals("MOVED") || code.equals("ASK")
                    ? routes.router().redirect(route.server(), errorReply.text())
                    : Optional.empty();
            if (code.equals("NOSCRIPT")) {
                send(true);
            } else if (code.equals("TRYAGAIN") && call.isDivisible()) {
                // The batcher will resend its requests one by one, which a migrating slot can serve.
                fail(new Failure(Failure.Kind.REJECTED, errorReply.text(), false, null));
            } else if (elsewhere.isEmpty()) {
                refused(errorReply);
            } else if (++redirections % REDIRECTIONS_IN_A_ROW != 0) {
                attempt(elsewhere.get(), code.equals("ASK"));
            } else {
                retry(Failure.unavailable("The cluster's nodes disagree about who has slot " + call.slot() + "."));
            }
        }

        @Override
        public void refused(ErrorReply errorReply) {
            if (errorReply.code().equals("READONLY")) {
                route.connection().drop(open); // A demoted primary. Its address may lead to the new one.
            }
            Failure failure = ErrorTranslator.ofErrorReply(route.server().name(), errorReply);
            if (failure.kind() == Failure.Kind.UNAVAILABLE) {
                retry(failure);
            } else {
                fail(failure);
            }
        }

        private void reconnect() {
            route.connection().drop(open);
            // If this client hung up because of a refusal, the refusal is the better explanation.
            retry(relevantSetback()
                    .orElseGet(() -> Failure.unavailable("The connection to " + route.server() + " was lost.")));
        }

        @Override
        public void acknowledged() {
            deliver(true);
        }

        @Override
        public boolean heldUpBy(Failure setback) {
            return heldUp(setback);
        }

        @Override
        public void broken() {
            reconnect();
        }
    }

    /** Returns false, and counts nothing, once the call has ended. */
    private synchronized boolean countCopies(int change) {
        if (!ended) {
            unansweredCopies += change;
        }
        return !ended;
    }

    /** Records why the call is held up, and returns whether it goes on. */
    private synchronized boolean heldUp(Failure setback) {
        if (!ended) {
            lastSetback = setback;
            lastSetbackNanos = scheduler.nowNanos();
            owner.heldUp(setback);
        }
        return !ended;
    }

    /** Returns the last setback, unless a later copy has gone unanswered for long, which is then the better explanation. */
    private synchronized Optional<Failure> relevantSetback() {
        long ageNanos = scheduler.nowNanos() - lastSetbackNanos;
        boolean outdated = unansweredCopies > 0 && ageNanos > routes.timeout().toNanos() / 2;
        return outdated ? Optional.empty() : Optional.ofNullable(lastSetback);
    }

    private void retry(Failure setback) {
        if (heldUp(setback)) {
            routes.router().suspect();
            scheduler.after(owner.retryDelayNanos(), this::attempt);
        }
    }

    private void timeOut() {
        routes.router().suspect();
        fail(relevantSetback()
                .or(() -> routes.router().undiscovered())
                .orElseGet(() -> Failure.unavailable(routes.router().primaryOf(call.slot()) + " did not answer within "
                        + Require.spell(routes.timeout()) + ".")));
    }

    private void succeed(List<Object> values, long sentNanos, boolean inGrace) {
        boolean resent;
        synchronized (this) {
            if (!end(true)) {
                return;
            }
            resent = unansweredCopies > 1;
        }
        receiver.replied(new Reply(values, resent, sentNanos, inGrace));
    }

    void fail(Failure failure) {
        boolean unanswered;
        synchronized (this) {
            if (!end(false)) {
                return;
            }
            unanswered = unansweredCopies > 0;
        }
        receiver.failed(failure.afterUnansweredCopy(unanswered));
    }

    private boolean end(boolean succeeded) {
        if (ended) {
            return false;
        }
        ended = true;
        if (deadline != null) {
            deadline.cancel();
        }
        owner.ended(this, succeeded);
        return true;
    }
}
