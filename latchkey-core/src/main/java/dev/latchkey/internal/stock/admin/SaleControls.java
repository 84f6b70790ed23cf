package dev.latchkey.internal.stock.admin;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.Deadline;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleErrors;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.internal.stock.reads.AtomicReads;
import dev.latchkey.internal.stock.reads.AtomicReads.Snapshot;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.SaleSuspendedException;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/**
 * Creates and purges a sale, and sets its status and rules. Each change is a compare-and-set on the sale's id and
 * revision, so a copy that arrives late cannot undo a later change, or hit another sale of the same name.
 */
public record SaleControls(SaleCalls calls) {
    private static final Script CREATE = SaleScripts.beside(SaleControls.class, "create.lua");
    private static final Script SET_STATUS = SaleScripts.beside(SaleControls.class, "set-status.lua");
    private static final Script PURGE = SaleScripts.beside(SaleControls.class, "purge.lua");
    private static final Script PURGED_AT = SaleScripts.beside(SaleControls.class, "purged-at.lua");

    /** A resume waits 1.5 s for each ledger to check for a loss. A running follower does that within half a second. */
    private static final int LEDGER_POLLS = 30;

    private static final long LEDGER_POLL_MILLIS = 50;

    private record Settings(SaleStatus status, SaleRules rules) {}

    public void create(SaleRules rules, Deadline deadline) {
        Call call = calls.call(CREATE).unlessEvicting().arg(UUID.randomUUID().toString());
        Reply reply = calls.write(call.arg(SaleCodec.ofRules(rules)), deadline, /* recoverable= */ false);
        if (!reply.nextFlag()) {
            throw new SaleConflictException("Sale '" + calls.name()
                    + "' is being rebuilt. If that was interrupted, run recover or the rebuild again.");
        }
        SaleRules stored = SaleCodec.toRules(reply.nextBytes());
        if (!stored.equals(rules)) {
            throw new SaleConflictException("Sale '" + calls.name() + "' exists with other rules (" + stored
                    + "). Change them with updateRules, or choose another name.");
        }
    }

    public void setRules(SaleRules rules) {
        Objects.requireNonNull(rules, "The rules are null.");
        change(seen -> new Settings(seen.status(), rules), false);
    }

    /** Opening a sale also ends its suspension. One that has ended stays ended, and can settle its orders again. */
    public void setStatus(SaleStatus status) {
        boolean opens = status == SaleStatus.OPEN;
        change(
                seen -> {
                    boolean ended = seen.status() == SaleStatus.ENDED;
                    if (ended
                            && status != SaleStatus.ENDED
                            && !(opens && seen.info().status() == SaleStatus.SUSPENDED)) {
                        throw hasEnded();
                    }
                    return new Settings(
                            ended ? SaleStatus.ENDED : status, seen.info().rules());
                },
                opens);
    }

    /** A suspension that begins after the look makes the change look again. */
    public void resumeUnlessSuspended() {
        change(
                seen -> {
                    Optional<String> suspension = seen.info().suspensionReason();
                    if (suspension.isPresent()) {
                        throw new SaleSuspendedException(SaleErrors.suspensionMessage(calls.name(), suspension.get()));
                    } else if (seen.status() == SaleStatus.ENDED) {
                        throw hasEnded();
                    }
                    return new Settings(SaleStatus.OPEN, seen.info().rules());
                },
                false);
    }

    private SaleConflictException hasEnded() {
        return new SaleConflictException("Sale '" + calls.name() + "' has ended for good. Create a new sale.");
    }

    private void change(Function<Snapshot, Settings> change, boolean opens) {
        Deadline deadline = calls.deadline();
        Snapshot seen = new AtomicReads(calls).snapshot(deadline);
        // A resume accepts only a loss that had suspended the sale before the call began.
        boolean acceptsLoss = opens && seen.info().status() == SaleStatus.SUSPENDED;
        boolean inDoubt = false;
        int polls = 0;
        while (true) {
            Settings wanted = change.apply(seen);
            Call call = calls.call(SET_STATUS)
                    .arg(seen.id())
                    .arg(seen.revision())
                    .arg(SaleCodec.ofStatus(wanted.status()))
                    .arg(SaleCodec.ofRules(wanted.rules()))
                    .arg(acceptsLoss)
                    .arg(seen.info().suspensionReason().isPresent());
            Reply reply = calls.write(call, deadline, /* recoverable= */ true);
            inDoubt |= reply.resent();
            String result = reply.nextText();
            if (result.equals("set")) {
                return;
            } else if (result.equals("unchecked")
                    && ++polls < LEDGER_POLLS
                    && deadline.allowsAnotherTryAfter(MILLISECONDS.toNanos(LEDGER_POLL_MILLIS))) {
                new Signal().await(LEDGER_POLL_MILLIS);
            } else if (!result.equals("changed")) {
                throw new SaleConflictException("Sale '" + calls.name() + "' " + refusal(result, reply));
            }
            seen = lookAgain(deadline, inDoubt);
        }
    }

    /** Reads the sale again after a conflict. The other change may be an unanswered copy of this one, hence the doubt. */
    Snapshot lookAgain(Deadline deadline, boolean inDoubt) {
        try {
            if (!deadline.allowsAnotherTry()) {
                throw deadline.missed(calls.name(), "its status or rules were changed meanwhile")
                        .toException();
            }
            return new AtomicReads(calls).snapshot(deadline);
        } catch (RedisUnavailableException | NoSuchSaleException e) {
            throw inDoubt ? new OutcomeUnknownException(e.getMessage() + " " + SaleErrors.REPEAT, e) : e;
        }
    }

    private static String refusal(String result, Reply reply) {
        return switch (result) {
            case "recovering" -> "is being recovered. If that was interrupted, run recover again.";
            case "missing" ->
                "cannot be resumed while Redis lacks some of its keys (" + reply.nextText() + "). Run recover, which"
                        + " makes them again from the ledger or, with --no-ledger, from the keys that are left.";
            case "ahead" ->
                "cannot be resumed, since the ledger '" + reply.nextText() + "' has orders or other changes that Redis"
                        + " has lost. Run recover.";
            default ->
                "cannot be resumed until the ledger '" + reply.nextText() + "' has checked what Redis has lost, and no"
                        + " follower of it has done so in time. Run recover, or start a follower and resume again.";
        };
    }

    /** Returns once the sale is deleted, by this call or an earlier one. */
    public void purge() {
        Reply reply = calls.write(calls.call(PURGE).arg(idOfEndedSale()));
        if (reply.hasNext()) {
            String start =
                    "Group '" + reply.nextText() + "' has not handled all events of sale '" + calls.name() + "'. ";
            throw new SaleConflictException(start
                    + (reply.nextFlag()
                            ? "It is a ledger, and a purge would destroy the orders that it has not recorded."
                                    + " Let it catch up or, if it has stopped, run recover."
                            : "Let it catch up. Only if nothing needs those events any more, call removeGroup."));
        }
    }

    /** Returns when a sale of this name was last purged, if Redis remembers that. */
    public Optional<Instant> purgedAt() {
        long micros = calls.read(calls.call(PURGED_AT)).nextLong();
        return micros == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(MICROSECONDS.toMillis(micros)));
    }

    /** Returns "" if there is no sale, which leaves it to the script to tell a purge from a loss. */
    private String idOfEndedSale() {
        Snapshot seen;
        try {
            seen = new AtomicReads(calls).snapshot();
        } catch (NoSuchSaleException e) {
            return "";
        }
        if (seen.status() != SaleStatus.ENDED) {
            throw new SaleConflictException("Sale '" + calls.name() + "' has not ended. End it first.");
        }
        return seen.id();
    }
}
