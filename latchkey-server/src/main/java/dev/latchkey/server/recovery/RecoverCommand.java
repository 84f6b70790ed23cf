package dev.latchkey.server.recovery;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.LatchkeyException;
import dev.latchkey.server.cli.ErrorReporter;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.cli.SafetyOptions;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.sql.Recovery;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleStatus;
import dev.latchkey.stock.SaleSuspendedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code latchkey recover}. */
@Command(
        name = "recover",
        sortOptions = false,
        description = {
            "Brings a lost or suspended sale back to all that Redis and the ledger know.",
            "It leaves the sale paused, and prints the orders to refund. If it is interrupted, run it again."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:Each sale is whole, or would be.",
            "1:The same, but there are orders to refund or events that neither side has.",
            "2:A flag was refused, or a sale is unknown or is not the ledger's.",
            ExitCodes.FAILED_HELP,
            "4:A sale stays suspended, since another ledger knows more."
        })
public final class RecoverCommand implements Callable<Integer> {
    private static final String TEMPORARY_GROUP = "latchkey-recover";

    @Option(names = "--sale", paramLabel = "NAME", description = "The sale.")
    private Optional<String> sale = Optional.empty();

    @Option(names = "--all", description = "Every sale that Redis or the ledger has. Healthy ones are left alone.")
    private boolean all;

    @Option(names = "--dry-run", description = "Show what would change, and write nothing.")
    private boolean dryRun;

    @Option(
            names = "--resume",
            description = "Take orders again at once. With --all, only in recovered sales that were open before.")
    private boolean resume;

    @Option(names = "--no-ledger", description = "The sale has no ledger: repair it from what is left in Redis.")
    private boolean noLedger;

    @Mixin
    private LedgerOption database = new LedgerOption();

    @Mixin
    private RedisOptions redis = new RedisOptions();

    @Mixin
    private SafetyOptions safety = new SafetyOptions();

    @Mixin
    private Output output = new Output();

    /** One sale's part of the JSON. It has both a recovery and an error if the sale came back and did not open. */
    private record Result(String sale, Optional<RecoveryView> recovery, Optional<String> error) {}

    private final List<Result> results = new ArrayList<>();
    private int exitCode = ExitCodes.OK;

    @Override
    public Integer call() {
        if (all == sale.isPresent()) {
            throw new IllegalArgumentException("Give either --sale NAME or --all.");
        }
        DataFolder folder = redis.data().folder();
        try (Latchkey latchkey = safety.connect(redis.builder());
                HikariDataSource pool = noLedger
                        ? database.openEmpty()
                        : database.require(folder, " If there is none, give --no-ledger.")) {
            output.note("Recovering from " + (noLedger ? "Redis alone" : database.describe(folder)) + ".");
            SqlLedger ledger = SqlLedger.on(pool);
            List<String> recorded = LedgerOption.upgrade(pool);
            for (String name : sale.map(List::of).orElseGet(() -> LedgerOption.salesOfBoth(latchkey, recorded))) {
                recover(latchkey.sale(name), ledger, recorded.contains(name));
            }
        }
        if (output.wantsJson()) {
            output.json(results);
        } else if (results.isEmpty()) {
            output.note("There are no sales.");
        }
        if (dryRun) {
            output.note("This was a dry run: nothing was written.");
        }
        return exitCode;
    }

    /** Reports a failure in place of throwing it, so that the other sales still come back. */
    private void recover(Sale target, SqlLedger ledger, boolean recorded) {
        Optional<RecoveryView> view = Optional.empty();
        Optional<String> error = Optional.empty();
        try (Progress progress = output.progress("Recovering '" + target.name() + "'")) {
            if (!recorded && !noLedger && database.mayFollowAnother(redis)) {
                throw new SaleConflictException("The local ledger has never followed this sale, so it may be another"
                        + " Redis's. Give the sale's own ledger with --jdbc, or --no-ledger if it has none.");
            }
            Recovery recovery = dryRun
                    ? ledger.previewRecovery(target)
                    : noLedger ? recoverAlone(target, ledger) : ledger.recover(target);
            view = Optional.of(RecoveryView.of(target, recovery, dryRun));
            if (!dryRun && view.get().status().equals(Optional.of(SaleStatus.SUSPENDED))) {
                throw new SaleSuspendedException("It stays suspended, since another ledger knows more of it. Recover it"
                        + " from that one too, with --jdbc.");
            } else if (opens(view.get())) {
                target.resume();
                view = Optional.of(RecoveryView.of(target, recovery, false));
            }
        } catch (LatchkeyException | IllegalStateException e) {
            error = Optional.of(ErrorReporter.messageOf(e));
            exitCode = Math.max(exitCode, ErrorReporter.exitCodeOf(e));
        }
        report(new Result(target.name(), view, error));
    }

    /**
     * Recovers with a temporary, empty ledger. Its consumer group is removed afterwards, or it would block a purge for
     * ever. The sale stays suspended if a real ledger knows more.
     */
    private static Recovery recoverAlone(Sale target, SqlLedger empty) {
        Recovery preview = empty.previewRecovery(target);
        if (!preview.needed()) {
            return preview;
        }
        Recovery recovery = empty.withGroup(TEMPORARY_GROUP).recover(target);
        target.removeGroup(TEMPORARY_GROUP);
        return recovery;
    }

    private boolean opens(RecoveryView recovery) {
        return resume && !dryRun && isPaused(recovery) && (!all || (recovery.needed() && recovery.wasOpen()));
    }

    private static boolean isPaused(RecoveryView recovery) {
        return recovery.status().equals(Optional.of(SaleStatus.PAUSED));
    }

    private void report(Result result) {
        results.add(result);
        result.recovery.ifPresent(recovery -> {
            if (!output.wantsJson()) {
                recovery.print(result.sale, output);
            }
            if (recovery.needed() && !dryRun && isPaused(recovery)) {
                output.note("To take orders again: " + LossChecks.command("resume", result.sale)
                        + (noLedger ? " --no-ledger" : ""));
            }
            exitCode = Math.max(exitCode, recovery.needsAttention() ? ExitCodes.NO : ExitCodes.OK);
        });
        result.error.ifPresent(message -> output.note("latchkey: Sale '" + result.sale + "' failed. " + message));
    }
}
