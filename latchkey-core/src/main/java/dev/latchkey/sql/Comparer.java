package dev.latchkey.sql;

import dev.latchkey.internal.stock.Moments;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.StockLevel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.sql.DataSource;

/**
 * Compares the ledger's levels with Redis's while the sale goes on.
 *
 * <p>For each page it reads Redis, lets the ledger catch up, and reads the ledger, which is then at the same event or a
 * later one. The events in between are added to Redis's levels, so both sides show the same moment. A stopped ledger
 * shares no such moment with Redis, and is compared as it stands.
 */
final class Comparer {
    private static final int LISTED = 1_000;

    private final DataSource database;
    private final Recorder recorder;
    private final Sale sale;
    private final List<LedgerComparison.Difference> differences = new ArrayList<>();
    private long skus;
    private long inBoth;
    private long differing;

    Comparer(DataSource database, Recorder recorder, Sale sale) {
        this.database = database;
        this.recorder = recorder;
        this.sale = sale;
    }

    LedgerComparison compare() {
        boolean inStep = catchUp();
        Tables tables =
                new Tables(database, Position.read(database, sale.name()).saleId());
        Optional<String> cursor = Optional.of(Page.FIRST);
        while (cursor.isPresent()) {
            Moments.Levels redis = Moments.levels(sale, cursor.get());
            if (!redis.page().items().isEmpty()) {
                inStep = inStep && catchUp();
                comparePage(tables, redis, inStep);
            }
            cursor = redis.page().next();
        }
        if (tables.skuCount() > inBoth) {
            tables.eachPageOfLevels(page -> page.forEach(this::noteIfRedisLacks));
        }
        return new LedgerComparison(skus, differing, List.copyOf(differences));
    }

    private boolean catchUp() {
        try {
            recorder.catchUp();
            return true;
        } catch (LedgerStoppedException e) {
            return false;
        }
    }

    private void comparePage(Tables tables, Moments.Levels redis, boolean inStep) {
        List<StockLevel> levels = redis.page().items();
        Tables.Levels ledger =
                tables.levels(levels.stream().map(StockLevel::sku).toList());
        Map<String, Movement> since =
                Movement.of(inStep ? between(redis.lastEventId(), ledger.lastEventId()) : List.of());
        for (StockLevel level : levels) {
            Optional<StockLevel> recorded = Optional.ofNullable(ledger.bySku().get(level.sku()));
            inBoth += recorded.isPresent() ? 1 : 0;
            note(
                    level.sku(),
                    recorded,
                    Optional.of(since.getOrDefault(level.sku(), Movement.NONE).applyTo(level)));
        }
    }

    /** Returns the events after the first id, up to and including the second. */
    private List<SaleEvent> between(String after, String upTo) {
        List<SaleEvent> events = new ArrayList<>();
        String reached = after;
        while (!reached.equals(upTo)) {
            List<SaleEvent> page = Moments.events(sale, reached).items();
            if (page.size() < 2) {
                throw new SaleConflictException(
                        "Sale '" + sale.name() + "' lost events during the comparison. Run it again.");
            }
            for (int i = 1; i < page.size() && !reached.equals(upTo); i++) {
                events.add(page.get(i));
                reached = page.get(i).id();
            }
        }
        return events;
    }

    private void noteIfRedisLacks(StockLevel recorded) {
        if (sale.levels(recorded.sku(), 1).items().stream()
                .noneMatch(level -> level.sku().equals(recorded.sku()))) {
            note(recorded.sku(), Optional.of(recorded), Optional.empty());
        }
    }

    private void note(String sku, Optional<StockLevel> ledger, Optional<StockLevel> redis) {
        skus++;
        if (!ledger.equals(redis) && ++differing <= LISTED) {
            differences.add(new LedgerComparison.Difference(sku, ledger, redis));
        }
    }
}
