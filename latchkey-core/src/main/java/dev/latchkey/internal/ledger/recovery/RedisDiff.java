package dev.latchkey.internal.ledger.recovery;

import dev.latchkey.internal.ledger.tables.EventText;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.SaleTables;
import dev.latchkey.internal.stock.recovery.RecoveryReader;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * What Redis knows of a sale and the ledger does not, or knows otherwise.
 *
 * <p>It reads the events and then the hashes, so either can stand in for the other where a key is missing. It keeps only
 * the SKUs' totals and the differences, so its size does not depend on how many orders the two sides share.
 */
final class RedisDiff {
    /** The orders that differ, in the order of their last change in Redis. */
    private final Map<String, Versions> orders = new LinkedHashMap<>();

    /** The adjustments that the ledger lacks. */
    private final Map<String, SaleEvent.Adjusted> adjustments = new LinkedHashMap<>();

    /** Each SKU's total by the events. */
    private final Map<String, Long> totalsByEvents = new HashMap<>();

    /** The totals of the SKUs that the ledger lacks. */
    private final Map<String, Long> newSkus = new LinkedHashMap<>();

    /** The rules and status, if they were set after the ledger's last event. */
    private Optional<SaleRules> laterRules = Optional.empty();

    private Optional<SaleStatus> laterStatus = Optional.empty();

    private final SaleTables ledger;
    private final Position position;
    private final String unknownEventId;

    /** The SKUs whose totals were loaded or restored after the ledger's last event. */
    private final Set<String> setLater = new HashSet<>();

    /** Where the events are lost, the SKUs that have the same total on both sides. */
    private final Set<String> agreeing = new HashSet<>();

    private long sharedByEvents;
    private long sharedByRecords;

    /**
     * One order on both sides.
     *
     * @param eventId of its last change in Redis, which gives the time
     */
    record Versions(Optional<OrderRecord> ledger, OrderRecord redis, String eventId) {}

    private RedisDiff(SaleTables ledger, Position position, RecoveryReader.State state) {
        this.ledger = ledger;
        this.position = position;
        this.unknownEventId = idAt(state.since());
    }

    /** The consumer gets the order records as the events have them, oldest first. */
    static RedisDiff read(
            RecoveryReader redis,
            RecoveryReader.State state,
            SaleTables ledger,
            Position position,
            Consumer<List<OrderRecord>> onRecordsByEvents) {
        RedisDiff diff = new RedisDiff(ledger, position, state);
        if (state.firstEventId().isPresent()) {
            redis.eachPageOfEvents(events -> onRecordsByEvents.accept(diff.noteEvents(events)));
        }
        if (state.exists()) {
            redis.eachPageOfOrders(diff::noteRecords);
            redis.eachPageOfLevels(
                    levels -> diff.noteLevels(levels, state.firstEventId().isEmpty()));
            redis.eachPageOfAdjustments(page -> diff.noteAdjustments(page.stream()
                    .filter(each -> diff.mayLack(each, state.firstEventId().isEmpty()))
                    .toList()));
        }
        return diff;
    }

    /**
     * Returns whether the ledger may lack this adjustment's units. An earlier recovery restores adjustments as one change of
     * the total, without their events, so the ledger can have the units and no row. It has them if it has applied that
     * change or, where the events are lost, if the two totals agree.
     */
    private boolean mayLack(SaleEvent.Adjusted adjustment, boolean eventsLost) {
        return eventsLost ? !agreeing.contains(adjustment.sku()) : setLater.contains(adjustment.sku());
    }

    private void noteLevels(List<StockLevel> levels, boolean eventsLost) {
        Map<String, Long> totals =
                levels.stream().collect(Collectors.toMap(StockLevel::sku, StockLevel::total, Math::max));
        noteTotals(totals).stream()
                .filter(recorded -> eventsLost && Objects.equals(totals.get(recorded.sku()), recorded.total()))
                .forEach(recorded -> agreeing.add(recorded.sku()));
    }

    /** Returns an id for an event that exists only to be written to the tables. */
    static String idAt(Instant time) {
        return time.toEpochMilli() + "-0";
    }

    Collection<Versions> orders() {
        return Collections.unmodifiableCollection(orders.values());
    }

    Collection<SaleEvent.Adjusted> adjustments() {
        return Collections.unmodifiableCollection(adjustments.values());
    }

    Map<String, Long> totalsByEvents() {
        return Collections.unmodifiableMap(totalsByEvents);
    }

    Map<String, Long> newSkus() {
        return Collections.unmodifiableMap(newSkus);
    }

    Optional<SaleRules> laterRules() {
        return laterRules;
    }

    Optional<SaleStatus> laterStatus() {
        return laterStatus;
    }

    /** Returns how many orders both sides have. */
    long sharedOrders() {
        return Math.max(sharedByEvents, sharedByRecords);
    }

    private List<OrderRecord> noteEvents(List<SaleEvent> events) {
        List<OrderRecord> records =
                events.stream().flatMap(event -> recordOf(event).stream()).toList();
        Map<String, OrderRecord> recorded = recorded(records);
        Map<String, Long> totals = new LinkedHashMap<>();
        List<SaleEvent.Adjusted> adjusted = new ArrayList<>();
        for (SaleEvent event : events) {
            recordOf(event).ifPresent(record -> {
                boolean isNew = !(event instanceof SaleEvent.OrderEvent change)
                        || change.from().isEmpty();
                sharedByEvents += isNew && recorded.containsKey(record.id()) ? 1 : 0;
                orders.remove(record.id());
                compare(recorded, record, event.id());
            });
            if (event instanceof SaleEvent.Loaded loaded) {
                totals.put(loaded.sku(), setTotal(event, loaded.sku(), loaded.total()));
            } else if (event instanceof SaleEvent.TotalRestored restored) {
                totals.put(restored.sku(), setTotal(event, restored.sku(), restored.delta()));
            } else if (event instanceof SaleEvent.Adjusted adjustment) {
                totals.put(adjustment.sku(), totalsByEvents.merge(adjustment.sku(), adjustment.delta(), Long::sum));
                adjusted.add(adjustment);
            } else if (position.isBefore(event)) {
                noteSettings(event);
            }
        }
        noteTotals(totals);
        noteAdjustments(adjusted);
        return records;
    }

    private long setTotal(SaleEvent event, String sku, long delta) {
        if (position.isBefore(event)) {
            setLater.add(sku);
        }
        return totalsByEvents.merge(sku, delta, Long::sum);
    }

    private void noteSettings(SaleEvent event) {
        if (event instanceof SaleEvent.Created created) {
            laterRules = Optional.of(created.rules());
        } else if (event instanceof SaleEvent.RulesChanged changed) {
            laterRules = Optional.of(changed.rules());
        } else if (event instanceof SaleEvent.StatusChanged changed) {
            laterStatus = Optional.of(changed.status());
        }
    }

    private void noteRecords(List<OrderRecord> records) {
        Map<String, OrderRecord> recorded = recorded(records);
        sharedByRecords += recorded.size();
        for (OrderRecord record : records) {
            Optional<Versions> byEvents = Optional.ofNullable(orders.get(record.id()));
            Optional<Instant> deadline = record.expiresAt()
                    .or(() -> byEvents.flatMap(versions -> versions.redis().expiresAt()))
                    .or(() -> Optional.ofNullable(recorded.get(record.id())).flatMap(OrderRecord::expiresAt))
                    .or(() -> Optional.of(Instant.EPOCH))
                    .filter(unused -> record.state() == OrderState.HELD);
            compare(
                    recorded,
                    new OrderRecord(record.id(), record.state(), record.order(), deadline),
                    byEvents.map(Versions::eventId).orElse(unknownEventId));
        }
    }

    private void compare(Map<String, OrderRecord> recorded, OrderRecord record, String eventId) {
        OrderRecord inLedger = recorded.get(record.id());
        if (record.equals(inLedger)) {
            orders.remove(record.id());
        } else {
            orders.put(record.id(), new Versions(Optional.ofNullable(inLedger), record, eventId));
        }
    }

    private Map<String, OrderRecord> recorded(List<OrderRecord> records) {
        return ledger.orders(records.stream().map(OrderRecord::id).distinct().toList()).stream()
                .collect(Collectors.toMap(OrderRecord::id, record -> record));
    }

    private void noteAdjustments(List<SaleEvent.Adjusted> page) {
        Set<String> recorded = ledger.adjustmentIds(
                page.stream().map(SaleEvent.Adjusted::adjustmentId).toList());
        page.stream()
                .filter(each -> !recorded.contains(each.adjustmentId()))
                .forEach(each -> adjustments.putIfAbsent(
                        each.adjustmentId(),
                        each.id().isEmpty()
                                ? new SaleEvent.Adjusted(unknownEventId, each.adjustmentId(), each.sku(), each.delta())
                                : each));
    }

    /** Returns the ledger's levels of these SKUs. */
    private Collection<StockLevel> noteTotals(Map<String, Long> totals) {
        Map<String, StockLevel> recorded = ledger.levelsOf(totals.keySet());
        totals.forEach((sku, total) -> {
            if (!recorded.containsKey(sku)) {
                newSkus.put(sku, total);
            }
        });
        return recorded.values();
    }

    private static Optional<OrderRecord> recordOf(SaleEvent event) {
        if (event instanceof SaleEvent.OrderEvent change) {
            Order order = change.order();
            return Optional.of(
                    new OrderRecord(order.id(), change.to(), Optional.of(order), EventText.deadline(change)));
        }
        return event instanceof SaleEvent.CancelledEarly early
                ? Optional.of(
                        new OrderRecord(early.orderId(), OrderState.CANCELLED, Optional.empty(), Optional.empty()))
                : Optional.empty();
    }
}
