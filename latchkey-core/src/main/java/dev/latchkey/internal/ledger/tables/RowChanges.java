package dev.latchkey.internal.ledger.tables;

import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.stock.SaleEvent;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows that some events write, gathered by statement. Where that would mix up the order of
 * two events, as when an id comes twice, the later one starts another {@link Run}.
 */
public final class RowChanges {
    /** The SQLSTATE of a broken constraint. An update that matches no row is reported with it, and so counts as refused. */
    static final String REFUSED = "23000";

    private final long saleId;
    private final SettingRows settings;
    private final LevelRows levels;
    private final List<List<Object>> recounts = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();

    private record Run(OrderRows orders, Map<String, Long> adjustmentSeqs, List<List<Object>> adjustments) {}

    public RowChanges(Position from, List<SaleEvent> events) {
        saleId = from.saleId();
        settings = new SettingRows(saleId);
        levels = new LevelRows(saleId);
        Run run = newRun();
        long seq = from.revision();
        for (SaleEvent event : events) {
            if (!run.orders.canAdd(event)
                    || (event instanceof SaleEvent.Adjusted adjusted
                            && run.adjustmentSeqs.containsKey(adjusted.adjustmentId()))) {
                run = newRun();
            }
            add(run, event, ++seq);
        }
    }

    private Run newRun() {
        Run run = new Run(new OrderRows(saleId), new HashMap<>(), new ArrayList<>());
        runs.add(run);
        return run;
    }

    private void add(Run run, SaleEvent event, long seq) {
        run.orders.add(event, seq);
        levels.add(event);
        settings.add(event);
        if (event instanceof SaleEvent.Adjusted adjusted) {
            run.adjustmentSeqs.put(adjusted.adjustmentId(), seq);
            run.adjustments.add(
                    List.of(saleId, adjusted.adjustmentId(), adjusted.sku(), adjusted.delta(), event.time()));
        } else if (event instanceof SaleEvent.Recounted count) {
            recounts.add(List.of(
                    List.of(saleId, seq, count.recountId(), count.sku()),
                    List.of(count.units(), count.asOf(), count.delta(), count.shortfall(), event.time())));
        }
    }

    /** The database refuses it if a new order or adjustment has the id of an earlier one. */
    public void write(Sql sql) throws SQLException {
        write(sql, false, false);
    }

    /**
     * Returns whether it found such an id.
     *
     * @param allowsReuse whether to look for them, and set the old rows aside
     * @param allowsShortfall whether an event may take units that are not available
     */
    boolean write(Sql sql, boolean allowsReuse, boolean allowsShortfall) throws SQLException {
        settings.write(sql);
        if (allowsReuse) {
            levels.insertOrFill(sql);
        } else {
            levels.insert(sql);
        }
        sql.batch(
                "INSERT INTO latchkey_recounts (sale_id, seq, recount_id, sku, units, as_of, delta, shortfall, created_at)"
                        + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                recounts);
        boolean reused = false;
        for (Run run : runs) {
            if (allowsReuse) {
                ForgottenRows forgotten = new ForgottenRows(sql, saleId);
                reused |= forgotten.setOrdersAside(run.orders.newIds());
                reused |= forgotten.setAdjustmentsAside(run.adjustmentSeqs);
            }
            sql.batch(
                    "INSERT INTO latchkey_adjustments (sale_id, adjustment_id, sku, delta, created_at) VALUES (?, ?, ?, ?, ?)",
                    run.adjustments);
            run.orders.write(sql);
        }
        levels.update(sql, allowsShortfall);
        return reused;
    }
}
