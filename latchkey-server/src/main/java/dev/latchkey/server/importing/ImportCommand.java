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
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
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
            "It checks the whole file first, creates the sale if needed, and is safe to run again. Only with --update"
                    + " does it change a SKU that the sale has. It refuses a sale that is lost or suspended."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The file was imported, or would be.",
            "1:The sale has other totals than the file, which were left as they are. See --update.",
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

    @Mixin
    private UpdateFlags updating = new UpdateFlags();

    @Option(names = "--dry-run", description = "Show what would change, and write nothing.")
    private boolean dryRun;

    @Mixin
    private ReadingFlags flags = new ReadingFlags();

    @Mixin
    private RuleFlags ruleFlags = new RuleFlags();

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
        SaleRules rules = ruleFlags.rules();
        Optional<Instant> countedAt;
        Stock stock;
        try (Source source = sample ? Source.sample() : Source.at(file.orElseThrow())) {
            countedAt = updating.countedAt(source);
            stock = read(source, countedAt.isPresent());
            source.requireUnchanged();
        }
        Report report;
        try (Latchkey latchkey = safety.connect(redis.builder())) {
            Sale target = latchkey.sale(name);
            if (!noLedger) {
                database.prepareForLoading(target, redis, dryRun, output);
            }
            Optional<SaleInfo> existing = find(target);
            existing.ifPresent(info -> requireFit(stock, target, info));
            Supplier<Sale> writable = () -> existing.isPresent() ? target : create(latchkey, name, rules);
            Optional<UpdateReport> updated =
                    countedAt.map(time -> update(stock, time, target, existing.isPresent(), writable));
            Changes changes = updated.map(done -> Changes.of(done.added(), done.unchanged()))
                    .orElseGet(() -> load(stock, target, existing.isPresent(), writable));
            report = Report.of(name, dryRun, existing.isEmpty(), stock, changes, updated);
        }
        return print(report);
    }

    private int print(Report report) {
        if (output.wantsJson()) {
            output.json(report);
        } else {
            report.print(output);
        }
        if (report.differing().isEmpty()) {
            return ExitCodes.OK;
        }
        output.note("latchkey: The totals that differ stay as they are. If the file is a count of the units that are"
                + " not yet sold, apply it with --update, and give its time with --as-of.");
        return ExitCodes.NO;
    }

    private Stock read(Source source, boolean isCount) throws IOException {
        try (SpreadsheetFile opened = SpreadsheetFile.open(source.file(), flags.encoding(), flags.sheet());
                Progress progress = output.progress("Checking rows")) {
            Stock stock = new StockReader(new HeaderSearch(flags).find(opened.tables()), flags, isCount).read(progress);
            if (stock.units().isEmpty()) {
                throw new IllegalArgumentException("No row has a SKU and a quantity, so nothing was imported."
                        + Report.remarks(stock, true).stream()
                                .map(rows -> "\n" + rows.text())
                                .collect(joining()));
            }
            return stock;
        }
    }

    private Changes load(Stock stock, Sale target, boolean exists, Supplier<Sale> writable) {
        if (dryRun) {
            return exists ? preview(stock, target) : Changes.previewForNewSale(stock);
        }
        Sale created = writable.get();
        try (Progress progress =
                output.progress("Loading " + Formats.count(stock.units().size(), "SKU"))) {
            return finishable(() -> Changes.load(stock, created, progress));
        }
    }

    private UpdateReport update(Stock stock, Instant time, Sale target, boolean exists, Supplier<Sale> writable) {
        if (!exists) {
            updating.requireFitForNewSale(time, target);
        }
        Update count = new Update(stock.units(), time);
        try (Progress unused =
                output.progress("Recounting " + Formats.count(stock.units().size(), "SKU"))) {
            if (dryRun) {
                return exists ? count.preview(target) : count.previewForNewSale();
            }
            Sale created = writable.get();
            return finishable(() -> count.apply(created));
        } catch (IllegalArgumentException e) {
            throw updating.refusal(String.valueOf(e.getMessage()));
        }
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

    private void requireFit(Stock stock, Sale target, SaleInfo info) {
        LossChecks.requireNotSuspended(target);
        String subject = "Sale '" + target.name() + "'";
        if (info.status() == SaleStatus.ENDED) {
            throw new IllegalArgumentException(subject + " has ended, and can sell nothing more. Name another.");
        } else if (ruleFlags.contradict(info.rules())) {
            throw new IllegalArgumentException(subject + " exists with other rules: " + info.rules()
                    + ". Leave out the flags for rules, or name another sale.");
        } else if (info.skus() + stock.units().size() > StockLimits.SKUS
                && info.skus() + preview(stock, target).added() > StockLimits.SKUS) {
            throw new IllegalArgumentException(subject + " would have more than 5,000,000 SKUs. Name another.");
        }
    }

    private Changes preview(Stock stock, Sale target) {
        try (Progress progress = output.progress("Comparing SKUs")) {
            return Changes.preview(stock, target, progress);
        }
    }

    private static <T> T finishable(Supplier<T> write) {
        try {
            return write.get();
        } catch (LatchkeyException e) {
            throw new IllegalStateException(
                    e.getMessage() + "\nPart of the file may be loaded. Run the same import again to finish it.", e);
        }
    }
}
