package dev.latchkey.server.importing;

import static java.util.stream.Collectors.joining;

import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Formats;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.cli.SafetyOptions;
import dev.latchkey.server.recovery.LedgerOption;
import dev.latchkey.server.recovery.LossChecks;
import dev.latchkey.server.spreadsheet.SpreadsheetFile;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleInfo;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.StockLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code latchkey import}. */
@Command(
        name = "import",
        sortOptions = false,
        description = {
            "Loads a sale's stock from a CSV or xlsx file.",
            "It checks the whole file first, creates the sale if needed, and never changes a SKU that the sale has,"
                    + " so it is safe to run again. It refuses a sale that is lost or suspended."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The file was imported, or would be.",
            ExitCodes.BAD_INPUT_HELP,
            ExitCodes.FAILED_HELP,
            ExitCodes.NEEDS_RECOVERY_HELP
        })
public final class ImportCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "FILE", description = "The file, or - for standard input.")
    private Optional<Path> file = Optional.empty();

    @Option(names = "--sale", paramLabel = "NAME", description = "The sale.")
    private Optional<String> sale = Optional.empty();

    @Option(names = "--sample", description = "Load a built-in sample, by default as the sale 'sample'.")
    private boolean sample;

    @Option(names = "--dry-run", description = "Show what would change, and write nothing.")
    private boolean dryRun;

    @Mixin
    private ReadingFlags flags = new ReadingFlags();

    @Option(names = "--buyer-limit", paramLabel = "N", description = "A new sale's units per buyer and SKU.")
    private Optional<Long> buyerLimit = Optional.empty();

    @Option(
            names = "--opens-at",
            paramLabel = "TIME",
            description = "When a new sale opens, such as 2030-11-29T09:00+01:00. Default: at once.")
    private Optional<String> opensAt = Optional.empty();

    @Option(names = "--closes-at", paramLabel = "TIME", description = "When a new sale closes. Default: never.")
    private Optional<String> closesAt = Optional.empty();

    @Option(names = "--no-ledger", description = "Do not ask the ledger whether Redis has lost this sale.")
    private boolean noLedger;

    @Mixin
    private LedgerOption database = new LedgerOption();

    @Mixin
    private RedisOptions redis = new RedisOptions();

    @Mixin
    private SafetyOptions safety = new SafetyOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() throws IOException {
        if (sample == file.isPresent() || (!sample && sale.isEmpty())) {
            throw new IllegalArgumentException("Give a FILE and --sale NAME, or else --sample.");
        }
        String name = StockLimits.checkId("A sale's name", sale.orElse("sample"));
        SaleRules rules = rules();
        Stock stock = read();
        Report report;
        try (Latchkey latchkey = safety.connect(redis.builder())) {
            if (!noLedger) {
                database.checkBeforeLoading(latchkey.sale(name), redis);
            }
            report = load(stock, latchkey, latchkey.sale(name), rules);
        }
        if (output.wantsJson()) {
            output.json(report);
        } else {
            report.print(output);
        }
        return ExitCodes.OK;
    }

    private SaleRules rules() {
        SaleRules rules = buyerLimit.map(SaleRules.none()::withBuyerLimit).orElse(SaleRules.none());
        try {
            if (opensAt.isPresent()) {
                rules = rules.withOpensAt(
                        OffsetDateTime.parse(opensAt.get().replace(' ', 'T')).toInstant());
            }
            if (closesAt.isPresent()) {
                rules = rules.withClosesAt(
                        OffsetDateTime.parse(closesAt.get().replace(' ', 'T')).toInstant());
            }
            return rules;
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "Write the time " + Quote.of(e.getParsedString())
                            + " with its offset from UTC, as in 2030-11-29T09:00+01:00 or 2030-11-29T08:00Z.",
                    e);
        }
    }

    private Stock read() throws IOException {
        try (Source source = sample ? Source.sample() : Source.at(file.orElseThrow());
                SpreadsheetFile opened = SpreadsheetFile.open(source.file(), flags.encoding(), flags.sheet());
                Progress progress = output.progress("Checking rows")) {
            Stock stock = new StockReader(new HeaderSearch(flags).find(opened.tables()), flags).read(progress);
            if (stock.items().isEmpty()) {
                throw new IllegalArgumentException("No row has a SKU and a quantity, so nothing was imported."
                        + Report.remarks(stock, true).stream()
                                .map(rows -> "\n" + rows.text())
                                .collect(joining()));
            }
            return stock;
        }
    }

    private Report load(Stock stock, Latchkey latchkey, Sale target, SaleRules rules) {
        Optional<SaleInfo> existing = find(target);
        existing.ifPresent(info -> requireFit(stock, target, info, rules));
        Changes changes;
        if (dryRun) {
            changes = existing.isPresent() ? preview(stock, target) : Changes.previewForNewSale(stock);
        } else {
            changes = write(stock, existing.isPresent() ? target : create(latchkey, target.name(), rules));
        }
        return Report.of(target.name(), dryRun, existing.isEmpty(), stock, changes);
    }

    /** Checks the new sale, which starts out suspended if a client has noticed that Redis lost one of the same name. */
    private static Sale create(Latchkey latchkey, String name, SaleRules rules) {
        Sale created = latchkey.createSale(name, rules);
        LossChecks.requireNotSuspended(created);
        return created;
    }

    private static Optional<SaleInfo> find(Sale target) {
        try {
            return Optional.of(target.overview().info());
        } catch (NoSuchSaleException e) {
            return Optional.empty();
        }
    }

    private void requireFit(Stock stock, Sale target, SaleInfo info, SaleRules rules) {
        LossChecks.requireNotSuspended(target);
        String subject = "Sale '" + target.name() + "'";
        if (info.status() == SaleStatus.ENDED) {
            throw new IllegalArgumentException(subject + " has ended, and can sell nothing more. Name another.");
        } else if (!rules.equals(SaleRules.none()) && !rules.equals(info.rules())) {
            throw new IllegalArgumentException(subject + " exists with other rules: " + info.rules()
                    + ". Leave out the flags for rules, or name another sale.");
        } else if (info.skus() + stock.items().size() > StockLimits.SKUS
                && info.skus() + preview(stock, target).added() > StockLimits.SKUS) {
            throw new IllegalArgumentException(subject + " would have more than 5,000,000 SKUs. Name another.");
        }
    }

    private Changes preview(Stock stock, Sale target) {
        try (Progress progress = output.progress("Comparing SKUs")) {
            return Changes.preview(stock, target, progress);
        }
    }

    private Changes write(Stock stock, Sale target) {
        try (Progress progress =
                output.progress("Loading " + Formats.count(stock.items().size(), "SKU"))) {
            return Changes.load(stock, target, progress);
        } catch (LatchkeyException e) {
            throw new IllegalStateException(
                    e.getMessage() + "\nPart of the file may be loaded. Run the same import again to finish it.", e);
        }
    }
}
