package dev.latchkey.internal.stock;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import java.util.function.UnaryOperator;

/**
 * An operator's calls on a whole sale. Each change names the version of the sale that it was decided on, so a copy that
 * arrives late cannot undo a later change, or hit another sale of the same name.
 */
record Controls(SaleCalls calls) {
    private static final Script CREATE = SaleCalls.script("create.lua");
    private static final Script INFO = SaleCalls.script("info.lua");
    private static final Script CONTROL = SaleCalls.script("control.lua");
    private static final Script PURGE = SaleCalls.script("purge.lua");

    /** A sale at one moment. The id tells it from any other sale that has had its name. */
    record Snapshot(String id, long revision, String lastEventId, SaleInfo info) {}

    private record Settings(SaleStatus status, SaleRules rules) {}

    void create(SaleRules rules) {
        Reply reply =
                calls.write(calls.call(CREATE).arg(UUID.randomUUID().toString()).arg(Fields.ofRules(rules)));
        if (!reply.nextFlag()) {
            throw new SaleConflictException(
                    "Sale '" + calls.name() + "' is being rebuilt. If that was interrupted, run the rebuild again.");
        }
        SaleRules stored = Fields.toRules(reply.nextBytes());
        if (!stored.equals(rules)) {
            throw new SaleConflictException("Sale '" + calls.name() + "' exists with other rules (" + stored
                    + "). Change them with updateRules, or choose another name.");
        }
    }

    Snapshot snapshot() {
        Reply reply = calls.read(calls.call(INFO));
        return new Snapshot(
                reply.nextText(),
                reply.nextLong(),
                reply.nextText(),
                new SaleInfo(
                        Events.toStatus(reply.nextText()),
                        Fields.toRules(reply.nextBytes()),
                        reply.nextLong(),
                        reply.nextLong(),
                        reply.nextLong(),
                        Long.parseLong(reply.nextText()),
                        Long.parseLong(reply.nextText()),
                        Long.parseLong(reply.nextText()), java.util.Optional.empty()));
    }

    void setRules(SaleRules rules) {
        Objects.requireNonNull(rules, "The rules are null.");
        change(settings -> new Settings(settings.status(), rules));
    }

    void setStatus(SaleStatus status) {
        change(settings -> {
            if (settings.status() == SaleStatus.ENDED && status != SaleStatus.ENDED) {
                throw new SaleConflictException("Sale '" + calls.name() + "' has ended for good. Create a new sale.");
            }
            return new Settings(status, settings.rules());
        });
    }

    private void change(UnaryOperator<Settings> change) {
        boolean applied;
        do {
            Snapshot seen = snapshot();
            Settings wanted =
                    change.apply(new Settings(seen.info().status(), seen.info().rules()));
            applied = calls.write(calls.call(CONTROL)
                            .arg(seen.id())
                            .arg(seen.revision())
                            .arg(wanted.status().name().toLowerCase(Locale.ROOT))
                            .arg(Fields.ofRules(wanted.rules())))
                    .nextFlag();
        } while (!applied);
    }

    void purge() {
        Snapshot seen = snapshot();
        if (seen.info().status() != SaleStatus.ENDED) {
            throw new SaleConflictException("Sale '" + calls.name() + "' has not ended. Call end() first.");
        }
        Reply reply;
        try {
            reply = calls.write(calls.call(PURGE).arg(seen.id()));
        } catch (NoSuchSaleException purgedByAnEarlierCopy) {
            return;
        }
        if (reply.hasNext()) {
            throw new SaleConflictException("Group '" + reply.nextText() + "' has not handled all events of sale '"
                    + calls.name() + "'. Let it catch up, or call removeGroup if it is no longer in use.");
        }
    }
}
