package dev.latchkey.internal.stock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.threads.Signal;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/**
 * An operator's calls on a whole sale. Each change names the version of the sale that it was decided on, so a copy that
 * arrives late cannot undo a later change, or hit another sale of the same name.
 */
record Controls(SaleCalls calls) {
    private static final Script CREATE = SaleCalls.script("create.lua");
    private static final Script INFO = SaleCalls.script("info.lua");
    private static final Script CONTROL = SaleCalls.script("control.lua");
    private static final Script PURGE = SaleCalls.script("purge.lua");

    /** A running follower looks at each sale at least twice a second. */
    private static final int LEDGER_POLLS = 30;

    private static final long LEDGER_POLL_MILLIS = 50;

    /**
     * A sale at one moment.
     *
     * @param id tells it from any other sale that has had its name
     * @param status what the operator has set
     * @param backlog whether its sums may still count holds that have expired
     */
    record Snapshot(String id, long revision, String lastEventId, SaleStatus status, SaleInfo info, boolean backlog) {}

    private record Settings(SaleStatus status, SaleRules rules) {}

    void create(SaleRules rules, Deadline deadline) {
        Call call = calls.call(CREATE).unlessEvicting().arg(UUID.randomUUID().toString());
        Reply reply = calls.write(call.arg(Fields.ofRules(rules)), deadline);
        if (!reply.nextFlag()) {
            throw new SaleConflictException("Sale '" + calls.name()
                    + "' is being rebuilt. If that was interrupted, run recover or the rebuild again.");
        }
        SaleRules stored = Fields.toRules(reply.nextBytes());
        if (!stored.equals(rules)) {
            throw new SaleConflictException("Sale '" + calls.name() + "' exists with other rules (" + stored
                    + "). Change them with updateRules, or choose another name.");
        }
    }

    /** Waits until no expired hold is counted. */
    SaleInfo info() {
        return snapshot(calls.read(calls.call(INFO).arg(true))).info();
    }

    /** As {@link #info}, for a job of many steps, which waits for any number of expired holds. */
    Snapshot snapshotAfterBacklog() {
        return snapshot(calls.readInSteps(calls.call(INFO).arg(true)));
    }

    /** Takes one round trip, however many holds have expired. */
    Snapshot snapshot() {
        return snapshot(calls.deadline());
    }

    private Snapshot snapshot(Deadline deadline) {
        return snapshot(calls.read(calls.call(INFO).arg(false), deadline));
    }

    private static Snapshot snapshot(Reply reply) {
        String id = reply.nextText();
        long revision = reply.nextLong();
        String lastEventId = reply.nextText();
        SaleStatus status = Events.toStatus(reply.nextText());
        SaleRules rules = Fields.toRules(reply.nextBytes());
        long skus = reply.nextLong();
        long orders = reply.nextLong();
        long events = reply.nextLong();
        long total = Long.parseLong(reply.nextText());
        long held = Long.parseLong(reply.nextText());
        long sold = Long.parseLong(reply.nextText());
        Optional<String> reason = Fields.unlessEmpty(reply.nextText());
        SaleStatus shown = reason.isPresent() ? SaleStatus.SUSPENDED : status;
        return new Snapshot(
                id,
                revision,
                lastEventId,
                status,
                new SaleInfo(shown, rules, skus, orders, events, total, held, sold, reason),
                reply.nextFlag());
    }

    void setRules(SaleRules rules) {
        Objects.requireNonNull(rules, "The rules are null.");
        change(seen -> new Settings(seen.status(), rules), false);
    }

    /** Opening a sale also ends its suspension. One that has ended stays ended, and can settle its orders again. */
    void setStatus(SaleStatus status) {
        boolean opens = status == SaleStatus.OPEN;
        change(
                seen -> {
                    boolean ended = seen.status() == SaleStatus.ENDED;
                    if (ended
                            && status != SaleStatus.ENDED
                            && !(opens && seen.info().status() == SaleStatus.SUSPENDED)) {
                        throw new SaleConflictException(
                                "Sale '" + calls.name() + "' has ended for good. Create a new sale.");
                    }
                    return new Settings(
                            ended ? SaleStatus.ENDED : status, seen.info().rules());
                },
                opens);
    }

    private void change(Function<Snapshot, Settings> change, boolean opens) {
        Deadline deadline = calls.deadline();
        Snapshot seen = snapshot(deadline);
        // The operator has accepted no loss that happens during the call.
        boolean acceptsLoss = opens && seen.info().status() == SaleStatus.SUSPENDED;
        boolean inDoubt = false;
        int polls = 0;
        while (true) {
            Settings wanted = change.apply(seen);
            Call call = calls.call(CONTROL)
                    .arg(seen.id())
                    .arg(seen.revision())
                    .arg(Events.ofStatus(wanted.status()))
                    .arg(Fields.ofRules(wanted.rules()))
                    .arg(acceptsLoss);
            Reply reply = calls.change(call, deadline);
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

    /** The change that got in the way may be an unanswered copy of this one. */
    private Snapshot lookAgain(Deadline deadline, boolean inDoubt) {
        try {
            if (!deadline.allowsAnotherTry()) {
                throw deadline.missed(calls.name(), "its status or rules were changed meanwhile")
                        .toException();
            }
            return snapshot(deadline);
        } catch (RedisUnavailableException | NoSuchSaleException e) {
            throw inDoubt ? new OutcomeUnknownException(e.getMessage() + " " + SaleCalls.REPEAT, e) : e;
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
    void purge() {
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

    /** Returns "" if there is no sale, which leaves it to the script to tell a purge from a loss. */
    private String idOfEndedSale() {
        Snapshot seen;
        try {
            seen = snapshot();
        } catch (NoSuchSaleException e) {
            return "";
        }
        if (seen.status() != SaleStatus.ENDED) {
            throw new SaleConflictException("Sale '" + calls.name() + "' has not ended. Call end() first.");
        }
        return seen.id();
    }
}
