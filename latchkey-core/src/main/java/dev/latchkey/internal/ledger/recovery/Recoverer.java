package dev.latchkey.internal.ledger.recovery;

import dev.latchkey.internal.ledger.recording.Recorder;
import dev.latchkey.internal.ledger.tables.DisplacedOrders;
import dev.latchkey.internal.ledger.tables.Position;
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
import dev.latchkey.stock.SaleStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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
 *   <li>reads both, and works out the union;
 *   <li>stores the displaced orders and the corrected totals;
 *   <li>writes Redis, and then the rest of the tables;
 *   <li>moves the ledger's position to the end of the stream;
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

        /** Returns whether Redis has, or has trimmed, every event that the ledger has applied. */
        boolean inStep() {
            return position.atStart()
                    || redis.hasLedgersEvent()
                    || (redis.firstEventId().isPresent() && Overlap.kind(position, redis) == Overlap.Kind.BEHIND);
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
        return report(readUnion(sides, Optional.empty()), sides, storedDisplaced(sides));
    }

    public Recovery recover() {
        try {
            Sides first = readSides();
            // An empty ledger would take what is left of a trimmed stream for the whole of it.
            if (!first.position().atStart() || first.redis().firstEventId().isPresent()) {
                new Recorder(database, group, sale).catchUp();
            }
        } catch (LedgerStoppedException | NoSuchSaleException e) {
            // That is what there is to recover from.
        }
        for (int tries = 0; tries < BEGIN_TRIES; tries++) {
            Sides sides = readSides();
            if (!isNeeded(sides)) {
                return notNeeded(sides);
            }
            // Reading first means that a missing table stops the recovery before it has changed anything.
            List<DisplacedOrder> stored = storedDisplaced(sides);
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
            return !position.countsAsPurged(redis.purgedAt(), redis.knownEvents());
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
        return new Recovery(false, open, 0, 0, sides.redis().unrecoveredEvents(), storedDisplaced(sides));
    }

    /** Runs the steps that the class comment lists. A rebuild leaves even an ended sale paused, hence {@code keepsEnded}. */
    private Recovery write(RecoveryWriter writer, Position seen, List<DisplacedOrder> stored, boolean keepsEnded) {
        Sides sides = freeze(seen);
        SaleUnion union = readUnion(
                sides, Optional.of(writer).filter(unused -> sides.redis().damaged()));
        LedgerWrites tables = new LedgerWrites(union, sale.name(), this::changedMeanwhile);
        tables.writeDecisions();
        new RedisWrites(writer, union).write();
        tables.writeTheRest();

        RecoveryWriter.End end = writer.end(recoveredPositions(writer, seen, sides));
        // Read again, since a client may have reported more lost events meanwhile.
        Sides last = new Sides(Position.NONE, sale.recoveryReader().state(Page.FIRST), false);
        tables.moveTo(end);
        writer.retired(union.levels().retiredOfBothSales());
        SaleStatus status = keepsEnded && union.status() == SaleStatus.ENDED ? SaleStatus.ENDED : SaleStatus.PAUSED;
        writer.finish(group, end, status, union.rules(), union.groups().size(), union.revives());
        new Recorder(database, group, sale).catchUp();
        return report(union, last, stored);
    }

    private SaleUnion readUnion(Sides sides, Optional<RecoveryWriter> refill) {
        SaleTables tables = new SaleTables(database, sides.position().saleId());
        return SaleUnion.read(sale.recoveryReader(), sides.redis(), tables, sides.position(), refill);
    }

    private List<DisplacedOrder> storedDisplaced(Sides sides) {
        return new DisplacedOrders(database, sides.position().saleId()).read();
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

    private static Recovery report(SaleUnion union, Sides sides, List<DisplacedOrder> stored) {
        return new Recovery(
                true,
                union.status() == SaleStatus.OPEN,
                union.orders().fromLedger(),
                union.orders().fromRedis(),
                sides.missingEvents(),
                DisplacedOrders.together(stored, union.orders().displaced()));
    }

    private SaleConflictException changedMeanwhile() {
        return new SaleConflictException(
                "Sale '" + sale.name() + "' changed during its recovery. Run it again, from one place only.");
    }
}
