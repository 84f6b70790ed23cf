package dev.latchkey.internal.stock;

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

    /** A sale at one moment. The id tells it from any other sale that has had its name. The status is the operator's. */
    record Snapshot(String id, long revision, String lastEventId, SaleStatus status, SaleInfo info) {}

    private record Settings(SaleStatus status, SaleRules rules) {}

    void create(SaleRules rules) {
        Reply reply = calls.write(calls.call(CREATE)
                .unlessEvicting()
                .arg(UUID.randomUUID().toString())
                .arg(Fields.ofRules(rules)));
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

    Snapshot snapshot() {
        Reply reply = calls.read(calls.call(INFO));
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
                new SaleInfo(shown, rules, skus, orders, events, total, held, sold, reason));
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
        Snapshot first = snapshot();
        // The operator has accepted no loss that happens during the call.
        boolean acceptsLoss = opens && first.info().status() == SaleStatus.SUSPENDED;
        int polls = 0;
        for (Snapshot seen = first; ; seen = snapshot()) {
            Settings wanted = change.apply(seen);
            Reply reply = calls.change(calls.call(CONTROL)
                    .arg(seen.id())
                    .arg(seen.revision())
                    .arg(Events.ofStatus(wanted.status()))
                    .arg(Fields.ofRules(wanted.rules()))
                    .arg(acceptsLoss));
            String result = reply.nextText();
            if (result.equals("set")) {
                return;
            } else if (result.equals("unchecked") && ++polls < LEDGER_POLLS) {
                new Signal().await(LEDGER_POLL_MILLIS);
            } else if (!result.equals("changed")) {
                throw new SaleConflictException("Sale '" + calls.name() + "' " + refusal(result, reply));
            }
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
                        + " follower of it is running. Run recover.";
        };
    }

    void purge() {
        Snapshot seen = snapshot();
        if (seen.status() != SaleStatus.ENDED) {
            throw new SaleConflictException("Sale '" + calls.name() + "' has not ended. Call end() first.");
        }
        Reply reply;
        try {
            reply = calls.write(calls.call(PURGE).arg(seen.id()));
        } catch (NoSuchSaleException purgedByAnEarlierCopy) {
            return;
        }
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
}
