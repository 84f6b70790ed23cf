package dev.latchkey.server.recovery;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.server.cli.ExitCodes;
import dev.latchkey.server.cli.Output;
import dev.latchkey.server.cli.Progress;
import dev.latchkey.server.cli.RedisOptions;
import dev.latchkey.server.cli.SafetyOptions;
import dev.latchkey.server.local.DataFolder;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.stock.Sale;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code latchkey rebuild}. */
@Command(
        name = "rebuild",
        description = {
            "Writes a sale that Redis has lost back from the ledger.",
            "It leaves the sale paused, and never overwrites one that Redis has. If it is interrupted, run it again."
        },
        exitCodeListHeading = ExitCodes.HEADING,
        exitCodeList = {
            "0:The sale is back and agrees with the ledger.",
            "1:The sale is back, paused, and needs attention.",
            "2:A flag was refused, Redis has the sale, or the ledger does not.",
            ExitCodes.FAILED_HELP
        })
public final class RebuildCommand implements Callable<Integer> {
    @Option(names = "--sale", required = true, paramLabel = "NAME", description = "The sale.")
    private String sale = "";

    @Option(names = "--resume", description = "Take orders again at once, if the sale agrees with the ledger.")
    private boolean resume;

    @Mixin
    private LedgerOption database = new LedgerOption();

    @Mixin
    private RedisOptions redis = new RedisOptions();

    @Mixin
    private SafetyOptions safety = new SafetyOptions();

    @Mixin
    private Output output = new Output();

    @Override
    public Integer call() {
        DataFolder folder = redis.data().folder();
        try (Latchkey latchkey = safety.connect(redis.builder());
                HikariDataSource pool = database.require(folder, "")) {
            var unused = LedgerOption.upgrade(pool);
            Sale lost = latchkey.sale(sale);
            Audit audit = rebuild(lost, SqlLedger.on(pool));
            output.note("Rebuilt '" + sale + "' from " + database.describe(folder) + ".");
            if (output.wantsJson()) {
                output.json(audit);
            } else {
                audit.print(output);
            }
            if (resume && audit.consistent()) {
                lost.resume();
                output.note("It takes orders again.");
            } else {
                output.note("It is paused. Orders that the ledger had not yet read are gone, so check your payments."
                        + " Then take orders again with: " + LossChecks.command("resume", sale));
            }
            return audit.consistent() ? ExitCodes.OK : ExitCodes.NO;
        }
    }

    private Audit rebuild(Sale lost, SqlLedger ledger) {
        try (Progress progress = output.progress("Rebuilding")) {
            ledger.rebuild(lost);
        }
        try (Progress progress = output.progress("Checking")) {
            return Audit.of(lost, Optional.of(ledger));
        }
    }
}
