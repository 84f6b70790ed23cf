package dev.latchkey.sql;

import dev.latchkey.internal.stock.Rebuild;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLevel;
import java.util.stream.Collectors;
import javax.sql.DataSource;

/**
 * Writes a sale from the tables back into Redis.
 *
 * <p>Once the rebuild has begun, nobody can read events of the sale. Raising the revision then fails any batch that was
 * read before, so the tables hold still without a long transaction. The position moves to the end of the new stream
 * before the sale appears, so no follower ever sees the copied orders as new.
 */
record Restorer(DataSource database, String group, Sale sale) {
    void restore() {
        Position known = Position.read(database, sale.name());
        if (known.atStart()) {
            throw new SaleConflictException("The ledger has no sale '" + sale.name()
                    + "' to rebuild. Check the name, and that this is the right database.");
        }
        Tables tables = new Tables(database, known.saleId());
        SaleRules rules = tables.rules();
        Rebuild rebuild = Rebuild.begin(sale, rules);
        Position frozen = Sql.transaction(database, sql -> {
            sql.update("UPDATE latchkey_sales SET revision = revision + 1 WHERE sale_id = ?", known.saleId());
            return Position.read(sql, sale.name());
        });
        if (frozen.saleId() != known.saleId() || !tables.rules().equals(rules)) {
            throw changedMeanwhile();
        }
        tables.eachPageOfLevels(
                page -> rebuild.totals(page.stream().collect(Collectors.toMap(StockLevel::sku, StockLevel::total))));
        tables.eachPageOfOrders(frozen.revision(), rebuild::orders);
        tables.eachPageOfAdjustments(rebuild::adjustments);

        Rebuild.End end = rebuild.end();
        Position rebuilt = frozen.at(1, end.events(), Page.FIRST, end.lastEvent());
        var unused = Sql.transaction(database, sql -> {
            if (!frozen.moveTo(sql, rebuilt)) {
                throw changedMeanwhile();
            }
            return sql.update(
                    "UPDATE latchkey_sales SET status = ? WHERE sale_id = ?", SaleStatus.PAUSED, frozen.saleId());
        });
        rebuild.finish();
        sale.markHandled(group, rebuilt.lastEventId());
        // Only now can it be read. It tells a later gap's two causes apart, and nothing else depends on it.
        String first = sale.events(Page.FIRST, 1).items().get(0).id();
        unused = Sql.transaction(
                database,
                sql -> sql.update(
                        "UPDATE latchkey_sales SET first_event_id = ? WHERE sale_id = ?", first, frozen.saleId()));
    }

    private SaleConflictException changedMeanwhile() {
        return new SaleConflictException("The ledger of sale '" + sale.name()
                + "' changed during the rebuild. Run it again, from one place only.");
    }
}
