package dev.latchkey.internal.ledger.recovery;

import dev.latchkey.internal.ledger.recording.Recorder;
import dev.latchkey.internal.ledger.tables.BatchWriter;
import dev.latchkey.internal.ledger.tables.DisplacedOrders;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.RowChanges;
import dev.latchkey.internal.ledger.tables.SaleTables;
import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.internal.stock.recovery.RecoveryReader;
import dev.latchkey.internal.stock.recovery.RecoveryWriter;
import dev.latchkey.sql.DisplacedOrder;
import dev.latchkey.sql.LedgerStoppedException;
import dev.latchkey.sql.Recovery;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * Brings a sale in Redis and in the tables to their {@link SaleUnion}.
 *
 * <p>It holds no long transaction. Instead it stops both sides: once the {@link RecoveryWriter} has begun, nobody can
 * order or read the sale's events, and raising the ledger's revision fails any batch that was read before. It then:
 *
 * <ol>
 *   <li>reads the {@link RedisDiff}, and works out the union;
 *   <li>stores the displaced orders;
 *   <li>writes Redis, and then the tables;
 *   <li>moves the ledger's position to the end of the stream, so that no follower takes the restored orders for new ones;
 *   <li>ends the suspension.
 * </ol>
 *
 * <p>No step removes what only one side knows, so a recovery can be interrupted anywhere and run again.
 */
public record Recoverer(DataSource database, String group, RedisSale sale) {
    private static final int BEGIN_TRIES = 5;

    /**
     * The two sides at one moment.
     *
     * @param lacksOrders whether Redis's sums show more units taken than any surviving order accounts for
     */
    private record Sides(Position position, RecoveryReader.State redis, boolean lacksOrders) {
        long knownEvents() {
            return Math.max(redis.knownEvents(), lacksOrders ? keptEvents() + 1 : 0);
        }

        long missingEvents() {
            return redis.unrecoveredEvents() + Math.max(0, knownEvents() - keptEvents());
        }

        RecoveryWriter.Source source(String group) {
            Optional<String> lost = Optional.of(position.lastEventId()).filter(unused -> !inStep());
            return new RecoveryWriter.Source(group, lost, knownEvents(), keptEvents());
        }

        /** Returns whether Redis has every event that the ledger has applied. */
        boolean inStep() {
            return position.atStart() || redis.hasLedgersEvent();
        }

        /** A ledger that is ahead has the lost events up to its own position. */
        long keptEvents() {
            return inStep() ? redis.keptEvents() : Math.max(redis.keptEvents(), position.applied());
        }
    }

    public Recovery preview() {
        Sides sides = readSides();
        if (!isNeeded(sides)) {
            return notNeeded(sides);
        }
        SaleTables tables = new SaleTables(database, sides.position().saleId());
        RedisDiff redis = RedisDiff.read(sale.recoveryReader(), sides.redis(), tables, sides.position(), records -> {});
        List<DisplacedOrder> stored = new DisplacedOrders(database, tables.saleId()).read();
        SaleUnion union = new SaleUnion(tables, redis, sides.redis().since(), stored);
        return report(union, status(sides, redis, tables), sides, stored);
    }

    public Recovery recover() {
        try {
            new Recorder(database, group, sale).catchUp();
        } catch (LedgerStoppedException | NoSuchSaleException e) {
            // That is what there is to recover from.
        }
        for (int tries = 0; tries < BEGIN_TRIES; tries++) {
            Sides sides = readSides();
            if (!isNeeded(sides)) {
                return notNeeded(sides);
            }
            // Reading first means that a missing table stops the recovery before it has changed anything.
            List<DisplacedOrder> stored =
                    new DisplacedOrders(database, sides.position().saleId()).read();
            Optional<RecoveryWriter> writer = sale.beginRecovery(sides.redis(), sides.source(group));
            if (writer.isPresent()) {
                return write(writer.get(), sides.position(), stored, /* keepsEnded= */ true);
            }
        }
        throw changedMeanwhile();
    }

    public void rebuild() {
        Sides sides = readSides();
        if (sides.position().atStart()) {
            throw new SaleConflictException("The ledger has no sale '" + sale.name()
                    + "' to rebuild. Check the name, and that this is the right database.");
        } else if (sides.redis().exists()) {
            throw new SaleConflictException("Redis still has sale '" + sale.name()
                    + "'. If it has lost part of it, run recover, which keeps what either side knows.");
        }
        RecoveryWriter writer =
                sale.beginRecovery(sides.redis(), sides.source(group)).orElseThrow(this::changedMeanwhile);
        var unused = write(writer, sides.position(), List.of(), /* keepsEnded= */ false);
    }

    private Sides readSides() {
        Position position = SalesTable.position(database, sale.name());
        RecoveryReader.State redis = sale.recoveryReader().state(position.lastEventId());
        long units = redis.unitsWithoutOrders();
        return new Sides(
                position, redis, units > 0 && units > new SaleTables(database, position.saleId()).unitsTaken());
    }

    private boolean isNeeded(Sides sides) {
        Position position = sides.position();
        RecoveryReader.State redis = sides.redis();
        if (!redis.exists()) {
            if (position.atStart()) {
                throw new NoSuchSaleException("Neither Redis nor the ledger has sale '" + sale.name()
                        + "'. Check the name, and that this is the right Redis and database.");
            }
            return !position.ended() || redis.knownEvents() > 0;
        }
        boolean isAnother = !sides.inStep()
                && redis.firstEventId().isPresent()
                && !redis.firstEventId().get().equals(position.firstEventId());
        if (isAnother && (position.ended() || position.time().isBefore(redis.purgedAt()))) {
            throw new SaleConflictException("The ledger's sale '" + sale.name() + "' had ended, and Redis has a later"
                    + " one of that name. Rename the old one in the ledger, which then follows the new one.");
        }
        return redis.suspended() || !sides.inStep();
    }

    private Recovery notNeeded(Sides sides) {
        boolean open = sides.redis().status().equals(Optional.of(SaleStatus.OPEN));
        return new Recovery(
                false,
                open,
                0,
                0,
                sides.redis().unrecoveredEvents(),
                new DisplacedOrders(database, sides.position().saleId()).read());
    }

    /** Runs the steps that the class comment lists. A rebuild leaves even an ended sale paused, hence {@code keepsEnded}. */
    private Recovery write(RecoveryWriter writer, Position seen, List<DisplacedOrder> stored, boolean keepsEnded) {
        Sides sides = freeze(seen);
        SaleTables tables = new SaleTables(database, sides.position().saleId());
        RedisDiff redis = RedisDiff.read(
                sale.recoveryReader(),
                sides.redis(),
                tables,
                sides.position(),
                sides.redis().damaged() ? writer::refill : records -> {});
        SaleUnion union = new SaleUnion(tables, redis, sides.redis().since(), stored);
        SaleStatus status = status(sides, redis, tables);
        SaleRules rules = redis.laterRules()
                .or(() -> withoutEvents(sides, sides.redis().rules()))
                .orElseGet(tables::rules);

        Position position = move(
                sides.position(),
                sides.position().skipping(1),
                sql -> new DisplacedOrders(database, tables.saleId())
                        .store(sql, union.displaced(), sides.redis().since()));
        writeRedis(writer, union, redis, tables, position, rules);
        position = writeTables(position, union.eventsForLedger());

        RecoveryWriter.End end = writer.end(recoveredPositions(writer, seen, sides));
        // Read again, since a client may have reported more lost events meanwhile.
        Sides last = new Sides(Position.NONE, sale.recoveryReader().state(Page.FIRST), false);
        // The rules and status are stored with the position. Once it has moved, a rerun would take the ledger's as the
        // newest.
        String eventId = end.lastEvent().id();
        RowChanges settings = new RowChanges(
                position,
                List.of(new SaleEvent.RulesChanged(eventId, rules), new SaleEvent.StatusChanged(eventId, status)));
        var unused = move(position, position.at(1, end.events(), end.firstEventId(), end.lastEvent()), settings::write);
        writer.finish(group, end, keepsEnded && status == SaleStatus.ENDED ? status : SaleStatus.PAUSED, rules);
        new Recorder(database, group, sale).catchUp();
        return report(union, status, last, stored);
    }

    /**
     * Returns the lost events that this recovery deals with: the ledger's position in this sale, and that in any earlier
     * sale of the name which the operator has given up by renaming it.
     */
    private Set<String> recoveredPositions(RecoveryWriter writer, Position seen, Sides frozen) {
        Stream<String> own =
                Stream.of(seen, frozen.position()).filter(at -> !at.atStart()).map(Position::lastEventId);
        Stream<String> renamed = writer.earlierReports().stream()
                .filter(event -> frozen.inStep() && SalesTable.anyIsAt(database, event));
        return Stream.concat(own, renamed).collect(Collectors.toSet());
    }

    /** Stops the ledger's side by raising its revision, and reads both sides again. */
    private Sides freeze(Position seen) {
        if (seen.equals(Position.NONE)) {
            SalesTable.create(database, sale.name());
        }
        Position frozen = SalesTable.raiseRevision(database, sale.name());
        if (frozen.equals(Position.NONE) || (!seen.equals(Position.NONE) && frozen.saleId() != seen.saleId())) {
            throw changedMeanwhile();
        }
        return new Sides(frozen, sale.recoveryReader().state(frozen.lastEventId()), false);
    }

    private static void writeRedis(
            RecoveryWriter writer,
            SaleUnion union,
            RedisDiff redis,
            SaleTables tables,
            Position position,
            SaleRules rules) {
        BiFunction<String, Long, RecoveryWriter.Total> total = (sku, recorded) -> new RecoveryWriter.Total(
                sku,
                union.total(sku, recorded),
                Optional.ofNullable(redis.totalsByEvents().get(sku)));
        writer.reset(rules);
        tables.eachPageOfLevels(page -> writer.totals(page.stream()
                .map(level -> total.apply(level.sku(), level.total()))
                .toList()));
        writer.totals(union.loads().entrySet().stream()
                .map(load -> total.apply(load.getKey(), load.getValue()))
                .toList());
        tables.eachPageOfAdjustments(writer::adjustments);
        writer.adjustments(List.copyOf(redis.adjustments()));
        tables.eachPageOfOrders(
                position.revision(),
                page -> writer.orders(page.stream().map(union::of).toList()));
        writer.orders(union.ordersTheLedgerLacks());
    }

    /** These events are in no stream, so only the revision moves. */
    private Position writeTables(Position from, List<SaleEvent> events) {
        BatchWriter batches = new BatchWriter(database, sale.name(), (at, batch) -> at.skipping(batch.size()));
        Position position = from;
        for (int i = 0; i < events.size(); i += BatchWriter.BATCH) {
            position = batches.apply(position, events.subList(i, Math.min(events.size(), i + BatchWriter.BATCH)))
                    .orElseThrow(this::changedMeanwhile);
        }
        return position;
    }

    private Position move(Position from, Position to, BatchWriter.Writes writes) {
        return BatchWriter.advance(database, from, to, writes).orElseThrow(this::changedMeanwhile);
    }

    /** Returns the status before the loss. Ended on either side is final. If no event tells which is newer, Redis's pause wins. */
    private static SaleStatus status(Sides sides, RedisDiff redis, SaleTables tables) {
        if (sides.position().ended() || sides.redis().status().equals(Optional.of(SaleStatus.ENDED))) {
            return SaleStatus.ENDED;
        }
        return redis.laterStatus()
                .or(() -> withoutEvents(sides, sides.redis().status()).filter(SaleStatus.PAUSED::equals))
                .orElseGet(tables::status);
    }

    /** Returns Redis's setting if there are no events to tell whose is later. */
    private static <T> Optional<T> withoutEvents(Sides sides, Optional<T> setting) {
        return setting.filter(unused -> sides.redis().firstEventId().isEmpty());
    }

    private static Recovery report(SaleUnion union, SaleStatus before, Sides sides, List<DisplacedOrder> stored) {
        return new Recovery(
                true,
                before == SaleStatus.OPEN,
                union.fromLedger(),
                union.fromRedis(),
                sides.missingEvents(),
                DisplacedOrders.together(stored, union.displaced()));
    }

    private SaleConflictException changedMeanwhile() {
        return new SaleConflictException(
                "Sale '" + sale.name() + "' changed during its recovery. Run it again, from one place only.");
    }
}
