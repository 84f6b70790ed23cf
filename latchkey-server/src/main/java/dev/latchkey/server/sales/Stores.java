package dev.latchkey.server.sales;

import static java.util.stream.Collectors.joining;

import dev.latchkey.Latchkey;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.SaleLostException;
import dev.latchkey.server.recovery.LedgerAtHand;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleSuspendedException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Redis and the ledger, for the length of one command, and the refusals that the commands share. The ledger is opened only
 * when it is needed, so a database that is down never keeps an operator from stopping a sale.
 */
public final class Stores implements AutoCloseable {
    private static final int NAMES_SHOWN = 10;

    private final Latchkey latchkey;
    private final Supplier<LedgerAtHand> openLedger;
    private @Nullable LedgerAtHand ledger;

    Stores(Latchkey latchkey, Supplier<LedgerAtHand> openLedger) {
        this.latchkey = latchkey;
        this.openLedger = openLedger;
    }

    /** Returns the client. */
    public Latchkey latchkey() {
        return latchkey;
    }

    /** Returns the ledger, or throws if its database cannot be reached. */
    public LedgerAtHand ledger() {
        if (ledger == null) {
            ledger = openLedger.get();
        }
        return ledger;
    }

    /** Reads a sale, or throws what {@link #missing} returns. */
    SaleInfo require(Sale sale) {
        try {
            return sale.overview().info();
        } catch (NoSuchSaleException e) {
            throw missing(sale);
        }
    }

    /** As {@link #require}, and refuses a suspended sale. */
    SaleInfo requireNotSuspended(Sale sale) {
        SaleInfo info = require(sale);
        if (info.suspensionReason().isPresent()) {
            throw new SaleSuspendedException("Nothing was changed. "
                    + LossChecks.suspension(sale.name(), info.suspensionReason().get()));
        }
        return info;
    }

    /** Refuses a sale that Redis has, if the ledger has more of it or cannot say. No follower may have noticed that yet. */
    void requireNothingLost(Sale sale) {
        try {
            if (ledger().knowsAsLost(sale)) {
                throw lost(sale, /* inPart= */ true);
            }
        } catch (IllegalStateException | DatabaseException e) {
            throw new IllegalStateException(
                    e.getMessage() + "\nNothing was changed, since the ledger could not say whether Redis has lost part"
                            + " of this sale. To go on without it, give --no-ledger.",
                    e);
        }
    }

    /** Returns when a sale was purged, unless the ledger can be asked and has a later one of its name. */
    Optional<Instant> purgedAt(Sale sale) {
        Optional<Instant> inRedis = sale.purgedAt();
        try {
            return inRedis.isEmpty()
                    ? inRedis
                    : ledger().ledger().map(own -> own.purgedAt(sale)).orElse(inRedis);
        } catch (IllegalStateException | DatabaseException e) {
            return inRedis;
        }
    }

    /** Returns the error for a sale that Redis does not have. It tells a purge, a loss and a mistyped name apart. */
    public RuntimeException missing(Sale sale) {
        Optional<Instant> purged = purgedAt(sale);
        if (purged.isPresent()) {
            return new NoSuchSaleException(
                    "Sale '" + sale.name() + "' was purged at " + Formats.time(purged.get()) + ".");
        }
        String unknown = "There is no sale '" + sale.name() + "' in Redis. ";
        try {
            if (ledger().knowsAsLost(sale)) {
                return lost(sale, /* inPart= */ false);
            } else if (ledger().sales().contains(sale.name())) {
                return new NoSuchSaleException(unknown + "It had ended, and " + ledger().describe()
                        + " has it. To bring it back: " + LossChecks.command("rebuild", sale.name()));
            }
        } catch (IllegalStateException | DatabaseException e) {
            return new NoSuchSaleException(
                    unknown + otherSales() + " The ledger could not say whether it is lost. " + e.getMessage());
        }
        return new NoSuchSaleException(unknown + otherSales());
    }

    private SaleLostException lost(Sale sale, boolean inPart) {
        return new SaleLostException(loss(sale.name(), inPart, ledger()));
    }

    static String loss(String sale, boolean inPart, LedgerAtHand ledger) {
        return "Redis has lost " + (inPart ? "part of " : "") + "sale '" + sale + "', and " + ledger.describe()
                + " has it." + ledger.doubt() + " Bring it back with: " + LossChecks.command(sale);
    }

    private String otherSales() {
        List<String> names = latchkey.sales();
        if (names.isEmpty()) {
            return "It has no sales at all: check that it is the right one.";
        }
        return names.size() > NAMES_SHOWN
                ? "'latchkey sales' lists those that it has."
                : "It has " + names.stream().map(name -> "'" + name + "'").collect(joining(", ")) + ".";
    }

    @Override
    public void close() {
        try (latchkey) {
            if (ledger != null) {
                ledger.close();
            }
        }
    }
}
