package dev.latchkey.internal.stock;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderLine;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Reconciliation;
import dev.latchkey.stock.Reconciliation.Difference;
import dev.latchkey.stock.Reconciliation.Verdict;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLevel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One check of a sale's levels against its order records.
 *
 * <p>The sale goes on meanwhile, so the pages are read at different moments. Each comes with the id of the last event
 * before it. The events since the start are followed up to exactly that id and undone, which turns every page into what
 * it would have been at the start.
 */
final class Reconciler {
    private static final Script RECORDS = SaleCalls.script("scan-records.lua");
    private static final int MAX_CHANGES = 1_000_000;
    private static final String SCAN_END = "0";

    private final SaleCalls calls;
    private final Listings listings;
    private final Controls controls;

    /** For each order that has changed, its state at the start; empty if it did not exist. */
    private final Map<String, Optional<OrderState>> statesAtStart = new HashMap<>();

    private final Map<String, Units> changes = new HashMap<>();
    private final Map<String, Units> recomputed = new HashMap<>();
    private String followedTo = "";
    private long eventsFollowed;
    private long orders;
    private boolean recoveredMeanwhile;

    private static final class Units {
        long total;
        long held;
        long sold;
        boolean isNew;
    }

    Reconciler(SaleCalls calls) {
        this.calls = calls;
        this.listings = new Listings(calls);
        this.controls = new Controls(calls);
    }

    Reconciliation run() {
        Controls.Snapshot start = controls.snapshotAfterBacklog(); // Or each expiry would count as a change.
        followedTo = start.lastEventId();
        addUpRecords();
        List<Difference> differences = compareLevels();
        if (gaveUp()
                || orders != start.info().orders()
                || !controls.snapshot().id().equals(start.id())) {
            return new Reconciliation(Verdict.INCONCLUSIVE, orders, List.of());
        }
        return new Reconciliation(differences.isEmpty() ? Verdict.CONSISTENT : Verdict.DIFFERENT, orders, differences);
    }

    private void addUpRecords() {
        String cursor = SCAN_END;
        do {
            Reply reply = calls.read(calls.call(RECORDS).arg(cursor).arg(SaleCalls.STEP));
            follow(reply.nextText());
            cursor = reply.nextText();
            while (reply.hasNext()) {
                OrderRecord record = Fields.toRecord(reply.nextText(), reply.nextBytes(), "");
                statesAtStart
                        .getOrDefault(record.id(), Optional.of(record.state()))
                        .ifPresent(state -> {
                            orders++;
                            record.order().ifPresent(order -> count(recomputed, order, state, 1));
                        });
            }
        } while (!cursor.equals(SCAN_END) && !gaveUp());
    }

    private List<Difference> compareLevels() {
        List<Difference> differences = new ArrayList<>();
        Optional<String> cursor = Optional.of(Page.FIRST);
        while (cursor.isPresent() && !gaveUp()) {
            Moments.Levels levels = listings.levelsStep(cursor.get(), SaleCalls.STEP);
            follow(levels.lastEventId());
            for (StockLevel level : levels.page().items()) {
                Units since = changes.getOrDefault(level.sku(), new Units());
                if (!since.isNew) {
                    compare(
                            Fields.level(
                                    level.sku(),
                                    level.total() - since.total,
                                    level.held() - since.held,
                                    level.sold() - since.sold),
                            differences);
                }
            }
            cursor = levels.page().next();
        }
        List.copyOf(recomputed.keySet()).forEach(sku -> compare(Fields.level(sku, 0, 0, 0), differences));
        differences.sort(Comparator.comparing(difference -> difference.stored().sku()));
        return List.copyOf(differences);
    }

    private void compare(StockLevel stored, List<Difference> differences) {
        Units units = Optional.ofNullable(recomputed.remove(stored.sku())).orElseGet(Units::new);
        StockLevel expected = Fields.level(stored.sku(), stored.total(), units.held, units.sold);
        if (!expected.equals(stored) || stored.available() < 0) {
            differences.add(new Difference(stored, expected));
        }
    }

    private void follow(String lastEventId) {
        Optional<String> from = lastEventId.equals(followedTo) ? Optional.empty() : Optional.of("(" + followedTo);
        while (from.isPresent() && !gaveUp()) {
            Page<SaleEvent> page = listings.eventsStep(from.get(), lastEventId, SaleCalls.STEP);
            page.items().forEach(this::note);
            from = page.next();
        }
        followedTo = lastEventId;
    }

    private void note(SaleEvent event) {
        eventsFollowed++;
        recoveredMeanwhile |= event instanceof SaleEvent.Restored || event instanceof SaleEvent.TotalRestored;
        if (event instanceof SaleEvent.OrderEvent change) {
            statesAtStart.putIfAbsent(change.order().id(), change.from());
            change.from().ifPresent(from -> count(changes, change.order(), from, -1));
            count(changes, change.order(), change.to(), 1);
        } else if (event instanceof SaleEvent.CancelledEarly early) {
            statesAtStart.putIfAbsent(early.orderId(), Optional.empty());
        } else if (event instanceof SaleEvent.Adjusted adjusted) {
            units(changes, adjusted.sku()).total += adjusted.delta();
        } else if (event instanceof SaleEvent.Loaded loaded) {
            units(changes, loaded.sku()).isNew = true;
        }
    }

    private boolean gaveUp() {
        return eventsFollowed > MAX_CHANGES || recoveredMeanwhile;
    }

    private static void count(Map<String, Units> bySku, Order order, OrderState state, int sign) {
        for (OrderLine line : order.lines()) {
            if (state == OrderState.HELD) {
                units(bySku, line.sku()).held += sign * line.quantity();
            } else if (state == OrderState.SOLD) {
                units(bySku, line.sku()).sold += sign * line.quantity();
            }
        }
    }

    private static Units units(Map<String, Units> bySku, String sku) {
        return bySku.computeIfAbsent(sku, unused -> new Units());
    }
}
