package dev.latchkey.server.sales;

import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.TextTable;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleOverview;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * One sale's state and sums. The components are the fields of the JSON.
 *
 * @param recoverCommand present if it is lost or suspended
 * @param figures empty if Redis does not have it
 */
record SaleRow(
        String name,
        Status status,
        Optional<String> suspensionReason,
        Optional<String> recoverCommand,
        Optional<Instant> opensAt,
        Optional<Instant> closesAt,
        Optional<Figures> figures) {

    /** What {@code SaleStatus} has, and what only the ledger or a purge can tell. */
    enum Status {
        LOST,
        SUSPENDED,
        OPEN,
        PAUSED,
        ENDED,
        PURGED
    }

    /**
     * The number of SKUs, and the sums of their units.
     *
     * @param backlog whether {@code held} may still count holds that have expired
     */
    record Figures(long skus, long total, long available, long held, long sold, boolean backlog) {}

    static SaleRow read(Sale sale) {
        SaleOverview overview = sale.overview();
        SaleInfo info = overview.info();
        return new SaleRow(
                sale.name(),
                Status.valueOf(info.status().name()),
                info.suspensionReason(),
                info.suspensionReason().map(reason -> LossChecks.command(sale.name())),
                info.rules().opensAt(),
                info.rules().closesAt(),
                Optional.of(new Figures(
                        info.skus(), info.total(), info.available(), info.held(), info.sold(), overview.backlog())));
    }

    /** Returns the row of a sale that Redis does not have. It counts as purged until {@link #asLost} says otherwise. */
    static SaleRow absent(String name) {
        return new SaleRow(
                name,
                Status.PURGED,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    SaleRow asLost() {
        return new SaleRow(
                name, Status.LOST, suspensionReason, Optional.of(LossChecks.command(name)), opensAt, closesAt, figures);
    }

    boolean needsRecovery() {
        return recoverCommand.isPresent();
    }

    /** Returns what keeps an open sale from taking orders, by this machine's clock. */
    Optional<String> outsideHours() {
        Instant now = Instant.now();
        return closesAt.filter(time -> !time.isAfter(now))
                .map(time -> "closed at " + Formats.time(time))
                .or(() -> opensAt.filter(now::isBefore).map(time -> "opens at " + Formats.time(time)))
                .filter(unused -> status == Status.OPEN);
    }

    static void print(List<SaleRow> rows, Output output) {
        TextTable table = new TextTable(output, "SALE", "STATUS", "SKUS", "TOTAL", "AVAILABLE", "HELD", "SOLD");
        for (SaleRow row : rows) {
            String status = row.needsRecovery()
                    ? row.status.name()
                    : row.outsideHours().orElse(row.status.name().toLowerCase(Locale.ROOT));
            row.figures.ifPresentOrElse(
                    sums -> table.add(row.name, status, sums.skus, sums.total, sums.available, sums.held, sums.sold),
                    () -> table.add(row.name, status, "-", "-", "-", "-", "-"));
        }
        table.print();
        rows.stream()
                .filter(row -> row.figures.filter(Figures::backlog).isPresent())
                .forEach(row -> output.note("Sale '" + row.name + "' still counts some expired holds as held."));
    }
}
