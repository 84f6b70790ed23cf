package dev.latchkey.lab.chaos;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.lab.chaos.check.Audit;
import dev.latchkey.lab.chaos.check.Operation;
import dev.latchkey.lab.chaos.check.Stop;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.Recovery;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderRecord;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Page;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Stocks the sale, runs its ledger, recovers it when it stops, and reads it back in the end. Its client reaches the
 * servers without a proxy.
 *
 * <p>In a run without suspension it is careless: it keeps no ledger, and resumes a sale without asking what was lost.
 */
final class Operator implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final int PAGE = 1_000;
    private static final int RECENT_ORDERS = 100;

    private final Journal journal;
    private final boolean careless;
    private final Latchkey latchkey;
    private final Sale sale;
    private final Books books = new Books();
    private final SqlLedger ledger = books.openLedger();
    private final Set<Operation> writtenOff = new HashSet<>();
    private Optional<Subscription> follower = Optional.empty();

    Operator(Plan plan, Servers servers, Journal journal) {
        this.journal = journal;
        this.careless = plan.lacks(Plan.Safeguard.SUSPENSION);
        // With replicas(1), a fault of the replica would stop the ledger on a full Redis too.
        Integer replicas = plan.lacks(Plan.Safeguard.REPLICAS) ? plan.replicas() : null;
        this.latchkey = Assignment.withReplicas(Latchkey.builder(servers.url()), replicas)
                .timeout(TIMEOUT)
                .connect();
        this.sale = latchkey.sale(Assignment.SALE);
    }

    void openSale() {
        stock();
        if (!careless) {
            follower = Optional.of(ledger.follow(sale));
        }
    }

    private void stock() {
        latchkey.createSale(Assignment.SALE, SaleRules.none()).load(Assignment.stock());
    }

    /** Returns why the sale takes no orders, if it is suspended or gone. */
    Optional<String> reasonForStop() {
        try {
            return sale.info().suspensionReason();
        } catch (NoSuchSaleException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /**
     * Recovers the sale. While it is still paused, compares it with the clients' journals, as a shop would with its payment
     * records, and writes off the accepted calls that it lacks. Then resumes it.
     */
    Stop reopen(String reason) {
        if (careless) {
            stock();
            sale.resume();
            return new Stop(System.nanoTime(), reason, 0, List.of(), List.of());
        }
        Recovery recovery = ledger.recover(sale);
        List<Operation> calls = journal.operations();
        Map<String, OrderState> states = new HashMap<>();
        all(sale::orders).forEach(order -> states.put(order.id(), order.state()));
        List<Operation> lost = calls.stream()
                .filter(call -> Stop.isLost(call, states.get(call.subject())) && !writtenOff.contains(call))
                .toList();
        writtenOff.addAll(lost);
        sale.resume();
        return new Stop(
                System.nanoTime(),
                reason,
                recovery.missingEvents(),
                lost,
                recovery.displaced().stream().map(gone -> gone.order().id()).toList());
    }

    /** Sees that the ledger catches up, and that a sold order can be repeated. */
    void workOnFullRedis() throws InterruptedException {
        long startNanos = System.nanoTime();
        try {
            awaitLedger();
            sale.recentOrders(RECENT_ORDERS).stream()
                    .filter(found -> found.state() == OrderState.SOLD)
                    .flatMap(found -> found.order().stream())
                    .findFirst()
                    .ifPresent(sale::buy);
        } catch (LatchkeyException | IllegalStateException e) {
            journal.operatorFailed(startNanos, "on a full Redis: " + e.getMessage());
        }
    }

    /** Reads the sale and the ledger, once the clients are gone. */
    Audit audit() throws InterruptedException {
        long startNanos = System.nanoTime();
        try {
            Plan.await("the holds to expire", () -> sale.info().held() == 0);
            awaitLedger();
        } catch (LatchkeyException | IllegalStateException e) {
            journal.operatorFailed(startNanos, "at the end: " + e.getMessage());
        }
        List<String> placed = new ArrayList<>();
        for (SaleEvent event : all(sale::events)) {
            if (event instanceof SaleEvent.OrderEvent change && change.from().isEmpty()) {
                placed.add(change.order().id());
            }
        }
        List<Audit.Entry> orders =
                all(sale::orders).stream().map(Operator::entry).toList();
        return new Audit(Assignment.stock(), all(sale::levels), orders, placed, careless ? null : books.read());
    }

    /** Only the follower moves the ledger on. */
    private void awaitLedger() throws InterruptedException {
        long events = sale.info().events();
        if (!careless) {
            Plan.await("the ledger to catch up", () -> {
                LedgerStatus status = ledger.status(sale);
                return status.state() == LedgerStatus.State.OK && status.applied() >= events;
            });
        }
    }

    private static Audit.Entry entry(OrderRecord found) {
        return new Audit.Entry(
                found.id(), found.state(), found.order().map(Order::lines).orElse(List.of()));
    }

    private static <T> List<T> all(BiFunction<String, Integer, Page<T>> listing) {
        List<T> items = new ArrayList<>();
        Optional<String> cursor = Optional.of(Page.FIRST);
        while (cursor.isPresent()) {
            Page<T> page = listing.apply(cursor.get(), PAGE);
            items.addAll(page.items());
            cursor = page.next();
        }
        return items;
    }

    @Override
    public void close() {
        follower.ifPresent(Subscription::close);
        latchkey.close();
        books.close();
    }
}
