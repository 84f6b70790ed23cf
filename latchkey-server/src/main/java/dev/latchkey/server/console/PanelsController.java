package dev.latchkey.server.console;

import dev.latchkey.Latchkey;
import dev.latchkey.lock.HeldLock;
import dev.latchkey.lock.LeaseKind;
import dev.latchkey.server.api.OrderView;
import dev.latchkey.server.http.LongRunning;
import dev.latchkey.server.locks.Holders;
import dev.latchkey.server.orders.OrderHistoryView;
import dev.latchkey.server.orders.OrderLookup;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.OrderTally;
import dev.latchkey.stock.Page;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The data of the panels for stock, orders and locks. */
@RestController
@RequestMapping(path = "/console", produces = MediaType.APPLICATION_JSON_VALUE)
final class PanelsController {
    private static final int LOCKS = 50;
    private static final int WAITERS = 3;
    private static final int HOLDERS = 3;

    private final Latchkey latchkey;
    private final Optional<SqlLedger> ledger;

    record SoldOut(long count) {}

    record Orders(long accepted, boolean complete, List<OrderView> newest) {}

    record Locks(List<Lock> locks, boolean more) {}

    record Lock(
            String name,
            String holder,
            Optional<Long> millisLeft,
            int waiting,
            List<String> firstWaiters,
            LeaseKind kind,
            int holderCount,
            List<String> firstHolders) {
        static Lock of(HeldLock held) {
            return new Lock(
                    held.name(),
                    Holders.process(held.holder()),
                    held.timeLeft().map(Duration::toMillis),
                    held.waiters().size(),
                    held.waiters().stream().limit(WAITERS).map(Holders::waiter).toList(),
                    held.kind(),
                    held.holderCount(),
                    held.holders().stream().limit(HOLDERS).map(Holders::process).toList());
        }
    }

    PanelsController(Latchkey latchkey, Optional<SqlLedger> ledger) {
        this.latchkey = latchkey;
        this.ledger = ledger;
    }

    @GetMapping("/levels")
    SkuSearch levels(
            @RequestParam String sale,
            @RequestParam(defaultValue = "") String find,
            @RequestParam(defaultValue = Page.FIRST) String from,
            @RequestParam(defaultValue = "false") boolean soldOut) {
        return SkuSearch.in(latchkey.sale(sale), find, from, soldOut);
    }

    @GetMapping("/sold-out")
    SoldOut soldOut(@RequestParam String sale) {
        return new SoldOut(latchkey.sale(sale).soldOutCount());
    }

    @GetMapping("/orders")
    Orders orders(@RequestParam String sale) {
        OrderTally tally = latchkey.sale(sale).tally();
        return new Orders(
                tally.accepted(),
                tally.complete(),
                tally.newest().stream().map(OrderView::of).toList());
    }

    @LongRunning
    @GetMapping("/order")
    OrderHistoryView order(@RequestParam String sale, @RequestParam String id) {
        return OrderLookup.pasted(latchkey.sale(sale), ledger, id).require();
    }

    @GetMapping("/locks")
    Locks locks() {
        List<HeldLock> held = latchkey.heldLocks(LOCKS + 1);
        return new Locks(held.stream().limit(LOCKS).map(Lock::of).toList(), held.size() > LOCKS);
    }
}
