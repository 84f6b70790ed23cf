package dev.latchkey.internal.stock.recovery;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.admin.SaleNames;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.Contents;
import dev.latchkey.internal.stock.format.CountStamp;
import dev.latchkey.internal.stock.format.EventCodec;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.stock.LimitGroup;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Refund;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/**
 * Writes a recovered sale into Redis, through {@code recovery-write.lua}: after {@link #reset}, every total, then all
 * else, in as many calls as needed.
 *
 * <p>From {@link #begin} to {@link #finish} the sale takes no order and shows no event. An interrupted recovery is
 * begun again under a new id, and Redis then refuses any late call of the old one. Not thread-safe.
 */
public final class RecoveryWriter {
    private static final Script RECOVER = SaleScripts.beside(RecoveryWriter.class, "recovery-write.lua");

    private final SaleCalls calls;
    private final String id = UUID.randomUUID().toString();
    private final List<String> earlierReports = new ArrayList<>();
    private long steps;

    /**
     * One SKU's net total.
     *
     * @param byEvents that by the sale's checkpoint and events; empty if they do not have it
     * @param retired the sold units of its orders that have left Redis
     * @param count its last count, unless Redis has that
     */
    public record Total(String sku, long net, Optional<Long> byEvents, long retired, Optional<CountStamp> count) {}

    /** The recovered sale's stream: its first event's id, its last event, and how many it has. */
    public record End(long events, String firstEventId, SaleEvent lastEvent) {}

    private RecoveryWriter(SaleCalls calls) {
        this.calls = calls;
    }

    /**
     * What a ledger brings to a recovery.
     *
     * @param lostEventId its last event, if Redis lacks that
     * @param knownEvents how many events the sale is known to have had
     * @param keptEvents how many of those Redis or this ledger has
     */
    public record Source(String group, Optional<String> lostEventId, long knownEvents, long keptEvents) {}

    /** Starts to write the sale. Returns empty if it has changed since it was read. */
    public static Optional<RecoveryWriter> begin(
            SaleCalls calls, SaleNames names, RecoveryReader.State seen, Source ledger) {
        RecoveryWriter writer = new RecoveryWriter(calls);
        Call begin = writer.step("begin", 0)
                .arg(seen.id())
                .arg(seen.revision())
                .arg(ledger.knownEvents())
                .arg(ledger.keptEvents())
                .arg(ledger.group())
                .arg(ledger.lostEventId().orElse(""));
        Reply reply = names.register(calls, deadline -> writer.send(begin.unlessEvicting()));
        if (!reply.nextFlag()) {
            return Optional.empty();
        }
        while (reply.hasNext()) {
            writer.earlierReports.add(reply.nextText());
        }
        return Optional.of(writer);
    }

    /** Returns the events that ledgers have reported as lost, and that are older than the sale which now has the name. */
    public List<String> earlierReports() {
        return List.copyOf(earlierReports);
    }

    /** Restores lost order records from the sale's own checkpoint and events. They must come oldest first. */
    public void refill(List<OrderRecord> records) {
        sendInSteps("refill", records, RecoveryWriter::weight, RecoveryWriter::addRecord);
    }

    /** Lists the checkpoint's orders again, in case their index is lost. */
    public void lingering(List<OrderRecord> records) {
        sendInSteps("lingering", records, record -> 1, (call, record) -> call.arg(record.id()));
    }

    /** Clears the sums and counts that a damaged sale must add up again, and restarts a stream that was lost. */
    public void reset(SaleRules rules, Instant horizon, long eventsAfterAnchor) {
        var unused = send(nextStep("reset")
                .arg(SaleCodec.ofRules(rules))
                .arg(horizon.toEpochMilli())
                .arg(eventsAfterAnchor));
        boolean hasMore;
        do {
            hasMore = send(nextStep("clear")).nextFlag();
        } while (hasMore);
    }

    public void totals(List<Total> totals) {
        sendInSteps(
                "totals",
                totals,
                total -> 2,
                (call, total) -> call.arg(total.sku())
                        .arg(total.net())
                        .arg(total.byEvents().map(String::valueOf).orElse(""))
                        .arg(total.retired())
                        .arg(total.count().map(CountStamp::toBytes).orElse(new byte[0])));
    }

    /** Sets the sold units of the orders that have left, for SKUs whose totals have been written. */
    public void retired(Map<String, Long> units) {
        sendInSteps(
                "retired",
                List.copyOf(units.entrySet()),
                each -> 2,
                (call, each) -> call.arg(each.getKey()).arg(each.getValue()));
    }

    /** Marks adjustments as applied, so that repeating one changes nothing. The retention forgets an id with its event. */
    public void adjustments(List<SaleEvent.Adjusted> adjustments, Predicate<SaleEvent.Adjusted> needsEvent) {
        sendInSteps(
                "adjustments",
                adjustments,
                each -> 1,
                (call, each) -> call.arg(each.adjustmentId())
                        .arg(SaleCodec.join(List.of(each.sku(), Long.toString(each.delta()))))
                        .arg(needsEvent.test(each)));
    }

    /**
     * Sets orders' states, with the units that they hold or own.
     *
     * @param replaces whether Redis has another order under this id
     */
    public void orders(List<OrderRecord> records, Predicate<String> replaces) {
        sendInSteps("orders", records, RecoveryWriter::weight, (call, record) -> {
            addRecord(call, record);
            call.arg(replaces.test(record.id()));
        });
    }

    /** Marks refunds as applied. Their units are in their orders' records. */
    public void refunds(List<Refund> refunds) {
        sendInSteps(
                "refunds",
                refunds,
                refund -> 1 + refund.lines().size(),
                (call, refund) -> call.arg(refund.id())
                        .arg(refund.orderId())
                        .arg(SaleCodec.ofCart(refund.lines(), refund.restock() ? "1" : "0")));
    }

    /** Bars expired orders from being confirmed. */
    public void bars(List<String> orderIds, Predicate<String> needsEvent) {
        sendInSteps(
                "bars",
                orderIds,
                orderId -> 1,
                (call, orderId) -> call.arg(orderId).arg(needsEvent.test(orderId)));
    }

    /** Sets limit groups, and removes those that have no SKU. */
    public void groups(List<LimitGroup> groups, Predicate<LimitGroup> needsEvent) {
        // Removing a group is as much work as setting it, and its size is not known here.
        sendInSteps(
                "groups",
                groups,
                group -> needsEvent.test(group)
                        ? SaleScripts.STEP
                        : 1 + group.skus().size(),
                (call, group) ->
                        call.arg(group.name()).arg(SaleCodec.ofGroup(group)).arg(needsEvent.test(group)));
    }

    /**
     * Returns where the ledger goes on from. Store that before calling {@link #finish}.
     *
     * @param recovered ledgers' last events that Redis had lost. It now has everything up to them, so they no longer keep
     *     the sale suspended
     */
    public End end(Set<String> recovered) {
        Call end = step("end", steps + 1);
        recovered.forEach(end::arg);
        Reply reply = send(end);
        return new End(
                reply.nextLong(), reply.nextText(), EventCodec.readAll(reply).get(0));
    }

    /** Ends the suspension. The events that this adds come after the ledger's position. */
    public void finish(
            String group, End position, SaleStatus status, SaleRules rules, int limitGroups, boolean revives) {
        var unused = send(nextStep("finish")
                .arg(group)
                .arg(position.lastEvent().id())
                .arg(SaleCodec.ofStatus(status))
                .arg(SaleCodec.ofRules(rules))
                .arg(limitGroups)
                .arg(revives));
    }

    private static void addRecord(Call call, OrderRecord record) {
        call.arg(record.id())
                .arg(SaleCodec.ofState(record.state()))
                .arg(SaleCodec.ofTime(record.expiresAt()))
                .arg(Contents.of(record));
    }

    private static int weight(OrderRecord record) {
        return record.order()
                .map(order -> SaleScripts.weight(order.lines().size(), Contents.of(record).length))
                .orElse(1);
    }

    private <T> void sendInSteps(String step, List<T> items, ToIntFunction<T> weight, BiConsumer<Call, T> write) {
        for (int next = 0; next < items.size(); ) {
            Call call = nextStep(step);
            for (int lines = 0; next < items.size() && lines < SaleScripts.STEP; next++) {
                write.accept(call, items.get(next));
                lines += weight.applyAsInt(items.get(next));
            }
            var unused = send(call);
        }
    }

    private Reply send(Call call) {
        try {
            return calls.write(call);
        } catch (NoSuchSaleException e) {
            throw new SaleConflictException("The recovery of sale '" + calls.name() + "' was overtaken by another, or"
                    + " Redis has lost part of it. Run it again, from one place only.");
        }
    }

    private Call nextStep(String name) {
        return step(name, ++steps);
    }

    private Call step(String name, long number) {
        return calls.call(RECOVER).arg(id).arg(number).arg(name);
    }
}
