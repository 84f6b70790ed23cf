package dev.latchkey.server.orders;

import dev.latchkey.server.api.OrderView;
import dev.latchkey.server.cli.ErrorReporter;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.http.Problem.Code;
import dev.latchkey.server.orders.OrderHistoryView.Source;
import dev.latchkey.server.orders.OrderHistoryView.Step;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.RecordedOrder;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderHistory;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleSuspendedException;
import dev.latchkey.stock.StockLimits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds an order and its history in Redis or, if Redis no longer has it, in the ledger. An order that Redis has is shown
 * even while the ledger's database fails. It changes nothing in the ledger, and never suspends a sale on its word.
 */
public final class OrderLookup {
    /** In a sale with more events, it pays to ask the ledger first when the order was placed and changed. */
    private static final long MANY_EVENTS = 100_000;

    private final Sale sale;
    private final Optional<SqlLedger> ledger;
    private final List<String> ids;
    private final List<String> notes = new ArrayList<>();
    private boolean ledgerFailed;

    private OrderLookup(Sale sale, Optional<SqlLedger> ledger, List<String> ids) {
        ids.forEach(id -> StockLimits.checkId("An order's id", id));
        this.sale = sale;
        this.ledger = ledger;
        this.ids = ids;
    }

    /** Prepares one search, for exactly this id. */
    public static OrderLookup exact(Sale sale, Optional<SqlLedger> ledger, String id) {
        return new OrderLookup(sale, ledger, List.of(id));
    }

    /** Prepares one search, for each {@linkplain PastedText#readings reading} of an id that a person has given. */
    public static OrderLookup pasted(Sale sale, Optional<SqlLedger> ledger, String pasted) {
        List<String> ids = PastedText.readings(pasted).stream()
                .filter(id -> !id.isEmpty() && id.length() <= StockLimits.ID_LENGTH)
                .toList();
        return new OrderLookup(sale, ledger, ids.isEmpty() ? List.of(pasted) : ids);
    }

    /** As {@link #find}, but ends an HTTP call with 404 if there is no such order. */
    public OrderHistoryView require() {
        return find().orElseThrow(() -> Code.NO_SUCH_ORDER.because(notFound()).raise());
    }

    /** Returns what to tell someone whose order {@link #find} did not find. */
    String notFound() {
        return "Sale '" + sale.name() + "' has no order '" + ids.get(ids.size() - 1) + "'. "
                + earlierSaleWithOrder()
                        .map(name -> "An earlier sale of this name has one: look it up in the sale '" + name + "'.")
                        .orElse("Ids are case-sensitive, and an order that was refused is not stored. One that a"
                                + " retention has removed is only in the ledger.");
    }

    /** The ledger keeps a purged sale as NAME@TIME once its name is reused, and no list of sales shows it. */
    private Optional<String> earlierSaleWithOrder() {
        Pattern earlier = Pattern.compile(Pattern.quote(sale.name()) + "@\\d{4}-[-\\d]+T[:.\\d]+Z");
        try {
            return ledger.filter(unused -> !ledgerFailed)
                    .flatMap(own -> own.sales().stream()
                            .filter(earlier.asMatchPredicate())
                            .sorted(Comparator.reverseOrder())
                            .filter(name -> ids.stream()
                                    .anyMatch(id -> own.order(name, id).isPresent()))
                            .findFirst());
        } catch (DatabaseException e) {
            return Optional.empty();
        }
    }

    /**
     * Returns the order, or empty if neither side has one.
     *
     * @throws NoSuchSaleException if neither has the order, and Redis lacks the sale. A purged sale that the ledger has counts
     *     as present
     * @throws SaleSuspendedException if neither has the order, and the sale is suspended and so may have lost it
     * @throws DatabaseException if Redis lacks the order and may have forgotten it, and the ledger cannot be asked
     */
    public Optional<OrderHistoryView> find() {
        try {
            SaleInfo info = sale.overview().info();
            info.suspensionReason()
                    .ifPresent(reason -> notes.add("The sale is suspended because " + reason
                            + ". Until it is recovered, the order's last changes may be missing."));
            for (String id : ids) {
                if (sale.order(id).isPresent()) {
                    Optional<OrderHistoryView> found = inRedis(id, info.events() > MANY_EVENTS);
                    if (found.isPresent()) {
                        return found;
                    }
                }
            }
            return notInRedis(info);
        } catch (NoSuchSaleException e) {
            if (sale.purgedAt().isPresent()
                    && ledger.filter(own -> own.sales().contains(sale.name()))
                            .flatMap(own -> own.purgedAt(sale))
                            .isPresent()) {
                return inLedger("The sale was purged from Redis.");
            }
            return Optional.of(inLedger("Redis lacks the sale.").orElseThrow(() -> e));
        } catch (SaleSuspendedException e) {
            return Optional.of(inLedger("Redis cannot show the order now.").orElseThrow(() -> e));
        }
    }

    private Optional<OrderHistoryView> notInRedis(SaleInfo info) {
        if (info.suspensionReason().isPresent()) {
            throw new SaleSuspendedException("The order was not found, but Redis may have lost it. "
                    + LossChecks.suspension(sale.name(), info.suspensionReason().get()));
        } else if (sale.trimmedAt().isPresent()) {
            return inLedger("Redis no longer has the order: the retention removes old ones.");
        }
        try {
            return inLedger("Redis lacks the order, though it has a sale of this name. Run 'latchkey reconcile'.");
        } catch (DatabaseException e) {
            ledgerFailed = true;
            return Optional.empty(); // Redis has forgotten nothing, so its answer stands.
        }
    }

    private Optional<OrderHistoryView> inRedis(String id, boolean asksLedgerFirst) {
        Optional<RecordedOrder> hint = asksLedgerFirst ? recordedIfReachable(id) : Optional.empty();
        return hint.map(times -> sale.history(id, times.createdAt(), times.updatedAt()))
                .orElseGet(() -> sale.history(id))
                .map(history ->
                        view(history, asksLedgerFirst || history.gap().isEmpty() ? hint : recordedIfReachable(id)));
    }

    private Optional<RecordedOrder> recordedIfReachable(String id) {
        try {
            return ledger.flatMap(own -> own.order(sale.name(), id));
        } catch (DatabaseException e) {
            notes.add("The ledger's database failed, so this is from Redis alone.");
            return Optional.empty();
        }
    }

    private OrderHistoryView view(OrderHistory history, Optional<RecordedOrder> recorded) {
        List<Step> steps =
                new ArrayList<>(history.events().stream().map(Steps::of).toList());
        history.gap().ifPresent(gap -> {
            notes.add(explain(gap));
            recorded.filter(row -> row.order()
                            .order()
                            .map(Order::buyer)
                            .equals(history.order().order().map(Order::buyer)))
                    .map(Steps::first)
                    .filter(first -> steps.isEmpty()
                            || first.time().isBefore(steps.get(0).time()))
                    .ifPresent(first -> steps.add(0, first));
        });
        return new OrderHistoryView(
                OrderView.of(history.order()),
                Source.REDIS,
                steps,
                history.gap().isEmpty(),
                notes);
    }

    private static String explain(OrderHistory.Gap gap) {
        return switch (gap) {
            case TRIMMED -> "The retention has removed the order's earlier events.";
            case LOST -> "Redis has lost the order's earlier events.";
            case TOO_LONG -> "Only the order's last " + Formats.count(StockLimits.HISTORY, "event") + " are shown.";
        };
    }

    private Optional<OrderHistoryView> inLedger(String why) {
        Optional<RecordedOrder> recorded;
        try {
            recorded = ledger.flatMap(own -> ids.stream()
                    .flatMap(id -> own.order(sale.name(), id).stream())
                    .findFirst());
        } catch (DatabaseException e) {
            throw new DatabaseException(
                    e.kind(), "Only the ledger could have this order. " + ErrorReporter.messageOf(e), null);
        }
        return recorded.map(row -> {
            notes.add(why + " This is the ledger's record, with the times of its first and last change.");
            return new OrderHistoryView(OrderView.of(row.order()), Source.LEDGER, Steps.of(row), false, notes);
        });
    }
}
