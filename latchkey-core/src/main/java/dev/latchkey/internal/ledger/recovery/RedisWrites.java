package dev.latchkey.internal.ledger.recovery;

import dev.latchkey.internal.ledger.tables.RecordedCorrections;
import dev.latchkey.internal.ledger.tables.RecordedOrders;
import dev.latchkey.internal.ledger.tables.RecordedRefunds;
import dev.latchkey.internal.stock.recovery.RecoveryWriter;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import java.time.Instant;
import java.util.List;

/** Writes a {@link SaleUnion} into Redis, without what had left it. */
record RedisWrites(RecoveryWriter writer, SaleUnion union) {
    void write() {
        writer.reset(union.rules(), union.overlap().horizon(), union.redis().eventsAfterAnchor);
        union.ledger().eachPageOfLevels(page -> writer.totals(union.levels().otherTotals(page)));
        writer.totals(union.levels().totals());
        writer.groups(
                union.groupsFor(union.redis().groups),
                group -> !union.overlap().hasEvents()
                        || !group.equals(union.redis().groups.get(group.name())));
        writeAdjustments();
        Instant horizon = union.overlap().horizon();
        new RecordedOrders(union.ledger())
                .eachPage(
                        horizon,
                        page -> writeOrders(page.stream()
                                .map(row -> union.orders().changeOf(row.id()).orElse(OrderChange.none(row)))
                                .toList()));
        writeOrders(union.orders().changes().stream()
                .filter(change ->
                        change.row().filter(row -> row.isKeptAfter(horizon)).isEmpty())
                .toList());
        writer.refunds(union.orders().newRefunds().stream()
                .map(RecordedRefunds.Row::refund)
                .toList());
    }

    private void writeAdjustments() {
        boolean forgets = union.rules().retention().isPresent();
        RedisStock redis = union.redis();
        writer.adjustments(
                List.copyOf(redis.adjustments.values()),
                each -> forgets && !union.overlap().hasEvents());
        new RecordedCorrections(union.ledger())
                .eachPageOfAdjustments(union.overlap().horizon(), page -> {
                    List<SaleEvent.Adjusted> lacking = page.stream()
                            .filter(each -> !redis.adjustments.containsKey(each.adjustmentId()))
                            .toList();
                    writer.adjustments(lacking, each -> forgets);
                });
    }

    private void writeOrders(List<OrderChange> orders) {
        writer.orders(orders.stream().map(OrderChange::after).toList(), union.orders()::replacesInRedis);
        writer.refunds(new RecordedRefunds(union.ledger())
                .ofOrders(orders.stream()
                        .filter(order -> order.before().isPresent()
                                && !order.after().changes().refunded().isEmpty())
                        .map(order -> order.after().id())
                        .toList()));
        writer.bars(
                orders.stream()
                        .filter(order -> order.after().state() == OrderState.EXPIRED)
                        .filter(order -> order.isBarredInLedger()
                                || union.orders().bars().contains(order.after().id()))
                        .map(order -> order.after().id())
                        .toList(),
                id -> union.revives()
                        && (!union.diff().hasEventOfBar(id) || union.orders().replacesInRedis(id)));
    }
}
