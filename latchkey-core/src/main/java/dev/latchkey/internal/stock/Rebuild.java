package dev.latchkey.internal.stock;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Writes a lost sale back into Redis: totals first, then orders and adjustments, in as many calls as needed.
 *
 * <p>Until {@link #finish} the sale does not exist for anyone else. A rebuild that was interrupted is simply begun again,
 * which discards its work and fails any of its calls that are still to come.
 */
public final class Rebuild {
    private static final Script REBUILD = SaleCalls.script("rebuild.lua");

    private final SaleCalls calls;
    private final String id = UUID.randomUUID().toString();

    /** The end of the rebuilt sale's stream: its last event, and how many it has. */
    public record End(SaleEvent lastEvent, long events) {}

    private Rebuild(SaleCalls calls) {
        this.calls = calls;
    }

    /**
     * Starts to rebuild a sale.
     *
     * @throws SaleConflictException if Redis has the sale
     */
    public static Rebuild begin(Sale sale, SaleRules rules) {
        RedisSale stored = RedisSale.of(sale);
        Rebuild rebuild = new Rebuild(stored.calls);
        stored.client.register(sale.name(), () -> {
            if (!stored.calls
                    .write(rebuild.step("begin").arg(Fields.ofRules(rules)))
                    .nextFlag()) {
                throw new SaleConflictException("Redis still has sale '" + sale.name()
                        + "'. To replace it, save the orders that the ledger lacks, then end and purge it.");
            }
        });
        return rebuild;
    }

    /** Adds SKUs with their present totals, adjustments included. */
    public void totals(Map<String, Long> totals) {
        var unused = Loader.load(calls, totals, id);
    }

    /** Adds orders in their present states, with the units that they hold or own. */
    public void orders(List<OrderRecord> records) {
        Call call = step("orders");
        int lines = 0;
        for (OrderRecord record : records) {
            byte[] contents = record.order().map(Fields::ofOrder).orElse(new byte[0]);
            call.arg(record.id()).arg(Fields.ofState(record.state()));
            call.arg(Fields.ofTime(record.expiresAt())).arg(contents);
            lines += SaleCalls.weight(
                    record.order().map(Order::lines).map(List::size).orElse(1), contents.length);
            if (lines >= SaleCalls.STEP) {
                sendOrders(call);
                call = step("orders");
                lines = 0;
            }
        }
        sendOrders(call);
    }

    private void sendOrders(Call call) {
        Reply reply = calls.write(call);
        if (reply.hasNext()) {
            throw new SaleConflictException("The orders of sale '" + calls.name() + "' take more of SKU '"
                    + reply.nextText() + "' than its total. Correct the total and rebuild again.");
        }
    }

    /** Marks adjustments as applied, so that repeating one changes nothing. The events' ids are not used. */
    public void adjustments(List<SaleEvent.Adjusted> adjustments) {
        for (int from = 0; from < adjustments.size(); from += SaleCalls.STEP) {
            Call call = step("adjustments");
            adjustments
                    .subList(from, Math.min(adjustments.size(), from + SaleCalls.STEP))
                    .forEach(each -> call.arg(each.adjustmentId())
                            .arg(Fields.join(List.of(each.sku(), Long.toString(each.delta())))));
            var unused = calls.write(call);
        }
    }

    /** Returns where a reader that supplied all this goes on from. Store that before calling {@link #finish}. */
    public End end() {
        Reply reply = calls.write(step("end"));
        long events = reply.nextLong();
        return new End(Events.readAll(reply).get(0), events);
    }

    /** Makes the sale exist, paused. */
    public void finish() {
        var unused = calls.write(step("finish"));
    }

    private Call step(String name) {
        return calls.call(REBUILD).arg(id).arg(name);
    }
}
