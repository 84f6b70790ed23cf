package dev.latchkey.server.console;

import dev.latchkey.Latchkey;
import dev.latchkey.Secrets;
import dev.latchkey.server.api.RefusalCounter;
import dev.latchkey.server.api.SaleView;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.http.Tokens;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerWatch;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.StockLimits;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/**
 * The calls by which the page knows that it is live: which sales there are, and how the shown one stands. They must be quick,
 * so they take the ledger's word from memory, and wait neither for its database nor for expired holds.
 */
@RestController
@RequestMapping(path = "/console", produces = MediaType.APPLICATION_JSON_VALUE)
final class SalesController {
    private static final int ALERTS = 3;
    private static final String LOST =
            "Redis no longer has it, and it was not purged. Do not load it again: that would sell its units twice.";

    private final Latchkey latchkey;
    private final RefusalCounter refusals;
    private final Optional<LedgerWatch> watch;
    private final ShellCommands commands;

    enum AdminToken {
        NOT_NEEDED,
        NOT_SET,
        VARIABLE,
        FILE
    }

    enum Absence {
        LOST,
        PURGED,
        IN_LEDGER,
        NOT_FOUND
    }

    record SignIn(AdminToken adminToken) {}

    record Sales(List<String> names, Alerts alerts, Optional<String> authorization, Optional<String> ledgerFailure) {}

    record Alerts(List<Alert> first, long total, String commandForAll) {}

    record Alert(String sale, boolean lost, String reason, String advice, String command) {}

    record Summary(
            @Nullable SaleView sale,
            @Nullable Absence absence,
            Optional<Instant> purgedAt,
            Map<Outcome.Status, Long> refusals,
            Optional<Ledger> ledger) {
        static Summary absent(Absence absence, Optional<Instant> purgedAt) {
            return new Summary(null, absence, purgedAt, Map.of(), Optional.empty());
        }
    }

    record Ledger(Optional<LedgerStatus> status, long ageSeconds, Optional<String> failure) {}

    SalesController(Latchkey latchkey, RefusalCounter refusals, Optional<LedgerWatch> watch, ShellCommands commands) {
        this.latchkey = latchkey;
        this.refusals = refusals;
        this.watch = watch;
        this.commands = commands;
    }

    /** Says what the sign-in should ask for, and no more. It needs no Redis, so it also tells whether the service answers. */
    @OpenTo(Role.ANYONE)
    @GetMapping("/access")
    SignIn access() {
        Tokens tokens = commands.tokens();
        return new SignIn(tokens.sourceOf(Role.ADMIN)
                .map(source -> source.file().isPresent() ? AdminToken.FILE : AdminToken.VARIABLE)
                .orElse(tokens.required() ? AdminToken.NOT_SET : AdminToken.NOT_NEEDED));
    }

    /**
     * Lost sales are listed too, so that the page does not invite anyone to load them afresh.
     *
     * @param sale the one that is shown, whose alert comes first
     */
    @GetMapping("/sales")
    Sales sales(@RequestParam(defaultValue = "") String sale) {
        List<String> inRedis = latchkey.sales();
        Set<String> lost = lostSales();
        inRedis.forEach(lost::remove); // While its database is away, the ledger does not learn of a recovery.
        Map<String, String> suspended = latchkey.suspendedSales();
        List<String> troubled = Stream.concat(lost.stream(), suspended.keySet().stream())
                .distinct()
                .sorted(Comparator.comparing(name -> !name.equals(sale)))
                .toList();
        List<Alert> first = troubled.stream()
                .limit(ALERTS)
                .map(name -> alert(name, suspended.get(name)))
                .toList();
        return new Sales(
                Stream.concat(inRedis.stream(), lost.stream()).sorted().toList(),
                new Alerts(first, troubled.size(), commands.recoverAll()),
                commands.authorization(),
                watch.flatMap(LedgerWatch::failure).map(Secrets::hide));
    }

    @GetMapping("/summary")
    Summary summary(@RequestParam String sale) {
        if (sale.length() > StockLimits.ID_LENGTH) {
            return Summary.absent(Absence.NOT_FOUND, Optional.empty());
        }
        Sale target = latchkey.sale(sale);
        try {
            return new Summary(
                    SaleView.afterChange(target),
                    null,
                    Optional.empty(),
                    refusals.countsOf(sale),
                    watch.map(own -> ledgerOf(own, sale)));
        } catch (NoSuchSaleException e) {
            Optional<Instant> purgedAt = target.purgedAt();
            return Summary.absent(absenceOf(sale, purgedAt.isPresent()), purgedAt);
        }
    }

    private Absence absenceOf(String sale, boolean purgeRemembered) {
        if (lostSales().contains(sale)) {
            return Absence.LOST;
        } else if (purgeRemembered) {
            return Absence.PURGED;
        }
        return watch.map(own -> own.statuses().get(sale))
                        .filter(status -> status.state() == LedgerStatus.State.PURGED)
                        .isPresent()
                ? Absence.IN_LEDGER
                : Absence.NOT_FOUND;
    }

    /** The ledger knows of losses from before this instance started, and the client of sales that no ledger has. */
    private Set<String> lostSales() {
        Set<String> lost = new TreeSet<>(latchkey.lostSales());
        watch.ifPresent(own -> own.statuses().forEach((name, status) -> {
            if (status.state() == LedgerStatus.State.SALE_MISSING) {
                lost.add(name);
            }
        }));
        return lost;
    }

    private Alert alert(String sale, @Nullable String suspension) {
        boolean lost = suspension == null;
        String reason = lost ? LOST : "That is because " + suspension + ".";
        return new Alert(sale, lost, reason, commands.advice(lost), commands.recover(sale, lost));
    }

    private static Ledger ledgerOf(LedgerWatch watch, String sale) {
        Optional<LedgerStatus> status = Optional.ofNullable(watch.statuses().get(sale));
        return new Ledger(status, watch.age().toSeconds(), watch.failure().map(Secrets::hide));
    }
}
