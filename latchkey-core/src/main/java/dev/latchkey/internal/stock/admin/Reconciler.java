package dev.latchkey.internal.stock.admin;

import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.stock.calls.SaleCalls;
import dev.latchkey.internal.stock.calls.SaleScripts;
import dev.latchkey.internal.stock.format.LevelChange;
import dev.latchkey.internal.stock.format.SaleCodec;
import dev.latchkey.internal.stock.reads.AtomicReads;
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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * One check of a sale's levels against its order records.
 *
 * <p>The sale goes on meanwhile, so the pages are read at different moments. Each comes with the id of the last event
 * before it. The events since the start are followed up to exactly that id and undone, which turns every page into what
 * it would have been at the start.
 */
public final class Reconciler {
    private static final Script RECORDS = SaleScripts.beside(Reconciler.class, "scan-orders.lua");
    private static final int MAX_CHANGES = 1_000_000;
    private static final String SCAN_END = "0";

    private final SaleCalls calls;
    private final AtomicReads reads;

    /** For each order that has changed, its state at the start; empty if it did not exist. */
    private final Map<String, Optional<OrderState>> statesAtStart = new HashMap<>();

    /** What the events since the start have done to each SKU. */
    private final Map<String, LevelChange> changes = new HashMap<>();

    /** The units that the order records add up to, as of the start. */
    private final Map<String, LevelChange> recomputed = new HashMap<>();

    private final Set<String> loadedMeanwhile = new HashSet<>();
    private String followedTo = "";
    private long eventsFollowed;
    private long orders;
    private boolean recoveredMeanwhile;

    public Reconciler(SaleCalls calls) {
        this.calls = calls;
        this.reads = new AtomicReads(calls);
    }

    public Reconciliation run() {
        AtomicReads.Snapshot start = reads.snapshotAfterBacklog(); // So that a backlog does not use up MAX_CHANGES.
        followedTo = start.lastEventId();
        addUpRecords();
        List<Difference> differences = compareLevels();
        if (gaveUp()
                || orders != start.info().orders()
                || !reads.snapshot().id().equals(start.id())) {
            return new Reconciliation(Verdict.INCONCLUSIVE, orders, List.of());
        }
        return new Reconciliation(differences.isEmpty() ? Verdict.CONSISTENT : Verdict.DIFFERENT, orders, differences);
    }

    private void addUpRecords() {
        String cursor = SCAN_END;
        do {
            Reply reply = calls.read(calls.call(RECORDS).arg(cursor).arg(SaleScripts.STEP));
            follow(reply.nextText());
            cursor = reply.nextText();
            while (reply.hasNext()) {
                OrderRecord record = SaleCodec.toRecord(reply.nextText(), reply.nextBytes(), "");
                statesAtStart
                        .getOrDefault(record.id(), Optional.of(record.state()))
                        .ifPresent(state -> {
                            orders++;
                            record.order().ifPresent(order -> LevelChange.addOrder(recomputed, order, state));
                        });
            }
        } while (!cursor.equals(SCAN_END) && !gaveUp());
    }

    private List<Difference> compareLevels() {
        List<Difference> differences = new ArrayList<>();
        Optional<String> cursor = Optional.of(Page.FIRST);
        while (cursor.isPresent() && !gaveUp()) {
            AtomicReads.Levels levels = reads.levels(cursor.get());
            follow(levels.lastEventId());
            for (StockLevel level : levels.page().items()) {
                if (!loadedMeanwhile.contains(level.sku())) {
                    compare(changes.getOrDefault(level.sku(), LevelChange.NONE).undo(level), differences);
                }
            }
            cursor = levels.page().next();
        }
        List.copyOf(recomputed.keySet()).forEach(sku -> compare(SaleCodec.level(sku, 0, 0, 0), differences));
        differences.sort(Comparator.comparing(difference -> difference.stored().sku()));
        return List.copyOf(differences);
    }

    private void compare(StockLevel stored, List<Difference> differences) {
        LevelChange units = Objects.requireNonNullElse(recomputed.remove(stored.sku()), LevelChange.NONE);
        StockLevel expected = SaleCodec.level(stored.sku(), stored.total(), units.held(), units.sold());
        if (!expected.equals(stored) || stored.available() < 0) {
            differences.add(new Difference(stored, expected));
        }
    }

    private void follow(String lastEventId) {
        Optional<String> from = lastEventId.equals(followedTo) ? Optional.empty() : Optional.of("(" + followedTo);
        while (from.isPresent() && !gaveUp()) {
            Page<SaleEvent> page = reads.eventRange(from.get(), lastEventId);
            page.items().forEach(this::note);
            from = page.next();
        }
        followedTo = lastEventId;
    }

    private void note(SaleEvent event) {
        eventsFollowed++;
        LevelChange.addEvent(changes, event);
        recoveredMeanwhile |= event instanceof SaleEvent.Restored || event instanceof SaleEvent.TotalRestored;
        if (event instanceof SaleEvent.OrderEvent change) {
            statesAtStart.putIfAbsent(change.order().id(), change.from());
        } else if (event instanceof SaleEvent.CancelledEarly early) {
            statesAtStart.putIfAbsent(early.orderId(), Optional.empty());
        } else if (event instanceof SaleEvent.Loaded loaded) {
            loadedMeanwhile.add(loaded.sku());
        }
    }

    private boolean gaveUp() {
        return eventsFollowed > MAX_CHANGES || recoveredMeanwhile;
    }
}
