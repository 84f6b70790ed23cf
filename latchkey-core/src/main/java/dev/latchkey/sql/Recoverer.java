package dev.latchkey.sql;

import dev.latchkey.internal.stock.Repair;
import dev.latchkey.internal.stock.Salvage;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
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
 * Brings a sale in Redis and in the tables to their {@link Union}.
 *
 * <p>Once the repair has begun, nobody can order or read the sale's events. Raising the revision then fails any batch that
 * was read before, so both sides hold still without a long transaction. The displaced orders are stored first, then Redis
 * is written, then the tables. No step drops what only one side knows, so any can be interrupted. The position moves to
 * the end of the stream before the suspension ends, so no follower sees the restored orders as new.
 */
record Recoverer(DataSource database, String group, Sale sale) {
    private static final int BEGIN_TRIES = 5;

    /**
     * The two sides at one moment.
     *
     * @param lacksOrders whether Redis's sums show more units taken than any surviving order accounts for
     */
    private record Sides(Position position, Salvage.State redis, boolean lacksOrders) {
        long knownEvents() {
            return Math.max(redis.knownEvents(), lacksOrders ? keptEvents() + 1 : 0);
        }

        long missingEvents() {
            return redis.unrecoveredEvents() + Math.max(0, knownEvents() - keptEvents());
        }

        Repair.Source source(String group) {
            Optional<String> lost = Optional.of(position.lastEventId()).filter(unused -> !inStep());
            return new Repair.Source(group, lost, knownEvents(), keptEvents());
        }

        boolean inStep() {
            return position.atStart() || redis.hasLedgersEvent();
        }

        /** A ledger that is ahead has the lost events up to its own position. */
        long keptEvents() {
            return inStep() ? redis.keptEvents() : Math.max(redis.keptEvents(), position.applied());
        }
    }

    Recovery preview() {
        Sides sides = look();
        if (!isNeeded(sides)) {
            return notNeeded(sides);
        }
        Tables tables = new Tables(database, sides.position().saleId());
        RedisSide redis = RedisSide.read(new Salvage(sale), sides.redis(), tables, sides.position(), records -> {});
        List<DisplacedOrder> stored = new Displacements(database, tables.saleId()).read();
        Union union = new Union(tables, redis, sides.redis().since(), stored);
        return report(union, status(sides, redis, tables), sides, stored);
    }

    Recovery recover() {
        try {
            new Recorder(database, group, sale).catchUp();
        } catch (LedgerStoppedException | NoSuchSaleException e) {
            // That is what there is to recover from.
        }
        for (int tries = 0; tries < BEGIN_TRIES; tries++) {
            Sides sides = look();
            if (!isNeeded(sides)) {
                return notNeeded(sides);
            }
            // Reading first means that a missing table stops the recovery before it has changed anything.
            List<DisplacedOrder> stored =
                    new Displacements(database, sides.position().saleId()).read();
            Optional<Repair> repair = Repair.begin(sale, sides.redis(), sides.source(group));
            if (repair.isPresent()) {
                return write(repair.get(), sides.position(), stored, true);
            }
        }
        throw changedMeanwhile();
    }

    void rebuild() {
        Sides sides = look();
        if (sides.position().atStart()) {
            throw new SaleConflictException("The ledger has no sale '" + sale.name()
                    + "' to rebuild. Check the name, and that this is the right database.");
        } else if (sides.redis().exists()) {
            throw new SaleConflictException("Redis still has sale '" + sale.name()
                    + "'. If it has lost part of it, run recover, which keeps what either side knows.");
        }
        Repair repair = Repair.begin(sale, sides.redis(), sides.source(group)).orElseThrow(this::changedMeanwhile);
        var unused = write(repair, sides.position(), List.of(), false);
    }

    private Sides look() {
        Position position = Position.read(database, sale.name());
        Salvage.State redis = new Salvage(sale).state(position.lastEventId());
        long units = redis.unitsWithoutOrders();
        return new Sides(position, redis, units > 0 && units > new Tables(database, position.saleId()).unitsTaken());
    }

    private boolean isNeeded(Sides sides) {
        Position position = sides.position();
        Salvage.State redis = sides.redis();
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
                new Displacements(database, sides.position().saleId()).read());
    }

    private Recovery write(Repair repair, Position seen, List<DisplacedOrder> stored, boolean keepsEnd) {
        Sides sides = freeze(seen);
        Tables tables = new Tables(database, sides.position().saleId());
        RedisSide redis = RedisSide.read(
                new Salvage(sale),
                sides.redis(),
                tables,
                sides.position(),
                sides.redis().damaged() ? repair::refill : records -> {});
        Union union = new Union(tables, redis, sides.redis().since(), stored);
        SaleStatus status = status(sides, redis, tables);
        SaleRules rules = redis.laterRules
                .or(() -> withoutEvents(sides, sides.redis().rules()))
                .orElseGet(tables::rules);

        Position position = move(
                sides.position(),
                sides.position().skipping(1),
                sql -> new Displacements(database, tables.saleId())
                        .store(sql, union.displaced(), sides.redis().since()));
        writeRedis(repair, union, redis, tables, position, rules);
        position = writeTables(position, union.eventsForLedger());

        Repair.End end = repair.end(madeGood(repair, seen, sides));
        Sides last =
                new Sides(Position.NONE, new Salvage(sale).state(Page.FIRST), false); // A late client may have spoken.
        // The settings move with the position, after which Redis's own no longer count as the later ones.
        String eventId = end.lastEvent().id();
        Changes settings = new Changes(
                position,
                List.of(new SaleEvent.RulesChanged(eventId, rules), new SaleEvent.StatusChanged(eventId, status)));
        var unused = move(position, position.at(1, end.events(), end.firstEventId(), end.lastEvent()), settings::write);
        repair.finish(group, end, keepsEnd && status == SaleStatus.ENDED ? status : SaleStatus.PAUSED, rules);
        new Recorder(database, group, sale).catchUp();
        return report(union, status, last, stored);
    }

    /** Besides the sale's own position, that of an earlier sale which the operator has given up by renaming it. */
    private Set<String> madeGood(Repair repair, Position seen, Sides frozen) {
        Stream<String> own =
                Stream.of(seen, frozen.position()).filter(at -> !at.atStart()).map(Position::lastEventId);
        Stream<String> renamed =
                repair.earlierReports().stream().filter(event -> frozen.inStep() && Position.anyIsAt(database, event));
        return Stream.concat(own, renamed).collect(Collectors.toSet());
    }

    private Sides freeze(Position seen) {
        if (seen.equals(Position.NONE)) {
            Position.create(database, sale.name());
        }
        Position frozen = Sql.transaction(database, sql -> {
            sql.update("UPDATE latchkey_sales SET revision = revision + 1 WHERE name = ?", sale.name());
            return Position.read(sql, sale.name());
        });
        if (frozen.equals(Position.NONE) || (!seen.equals(Position.NONE) && frozen.saleId() != seen.saleId())) {
            throw changedMeanwhile();
        }
        return new Sides(frozen, new Salvage(sale).state(frozen.lastEventId()), false);
    }

    private static void writeRedis(
            Repair repair, Union union, RedisSide redis, Tables tables, Position position, SaleRules rules) {
        BiFunction<String, Long, Repair.Total> total = (sku, recorded) ->
                new Repair.Total(sku, union.total(sku, recorded), Optional.ofNullable(redis.toldTotals.get(sku)));
        repair.reset(rules);
        tables.eachPageOfLevels(page -> repair.totals(page.stream()
                .map(level -> total.apply(level.sku(), level.total()))
                .toList()));
        repair.totals(union.loads().entrySet().stream()
                .map(load -> total.apply(load.getKey(), load.getValue()))
                .toList());
        tables.eachPageOfAdjustments(repair::adjustments);
        repair.adjustments(List.copyOf(redis.adjustments.values()));
        tables.eachPageOfOrders(
                position.revision(),
                page -> repair.orders(page.stream().map(union::of).toList()));
        repair.orders(union.ordersTheLedgerLacks());
    }

    /** These events are in no stream, so only the revision moves. */
    private Position writeTables(Position from, List<SaleEvent> events) {
        BatchWriter writer = new BatchWriter(database, sale.name(), (at, batch) -> at.skipping(batch.size()));
        Position position = from;
        for (int i = 0; i < events.size(); i += BatchWriter.BATCH) {
            position = writer.apply(position, events.subList(i, Math.min(events.size(), i + BatchWriter.BATCH)))
                    .orElseThrow(this::changedMeanwhile);
        }
        return position;
    }

    private Position move(Position from, Position to, BatchWriter.Writes writes) {
        return BatchWriter.advance(database, from, to, writes).orElseThrow(this::changedMeanwhile);
    }

    /** Returns the status before the loss. An end is final, whichever side has it, and in doubt a pause holds. */
    private static SaleStatus status(Sides sides, RedisSide redis, Tables tables) {
        if (sides.position().ended() || sides.redis().status().equals(Optional.of(SaleStatus.ENDED))) {
            return SaleStatus.ENDED;
        }
        return redis.laterStatus
                .or(() -> withoutEvents(sides, sides.redis().status()).filter(SaleStatus.PAUSED::equals))
                .orElseGet(tables::status);
    }

    /** Returns Redis's setting if there are no events to tell whose is later. */
    private static <T> Optional<T> withoutEvents(Sides sides, Optional<T> setting) {
        return setting.filter(unused -> sides.redis().firstEventId().isEmpty());
    }

    private static Recovery report(Union union, SaleStatus before, Sides sides, List<DisplacedOrder> stored) {
        return new Recovery(
                true,
                before == SaleStatus.OPEN,
                union.fromLedger(),
                union.fromRedis(),
                sides.missingEvents(),
                Displacements.together(stored, union.displaced()));
    }

    private SaleConflictException changedMeanwhile() {
        return new SaleConflictException(
                "Sale '" + sale.name() + "' changed during its recovery. Run it again, from one place only.");
    }
}
