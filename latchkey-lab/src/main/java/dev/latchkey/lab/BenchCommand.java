package dev.latchkey.lab;

import dev.latchkey.lab.bench.failover.FailoverBench;
import dev.latchkey.lab.bench.growth.GrowthBench;
import dev.latchkey.lab.bench.growth.SoakBench;
import dev.latchkey.lab.bench.http.HttpBench;
import dev.latchkey.lab.bench.ledger.LedgerBench;
import dev.latchkey.lab.bench.lock.LockBench;
import dev.latchkey.lab.bench.overview.OverviewCommand;
import dev.latchkey.lab.bench.stock.LargeSaleBench;
import dev.latchkey.lab.bench.stock.StockBench;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Groups the benchmarks under {@code latchkey bench}, which by itself runs them in turn. */
@Command(
        name = "bench",
        description = "Measures Latchkey beside its peers. With no command, runs all but the soak.",
        subcommands = {
            LockBench.class,
            StockBench.class,
            LargeSaleBench.class,
            LedgerBench.class,
            HttpBench.class,
            FailoverBench.class,
            GrowthBench.class,
            SoakBench.class,
            OverviewCommand.class
        })
final class BenchCommand implements Callable<Integer> {
    /** Clients in other JVMs need a warm-up of their own, so they are a run of their own. */
    private static final List<String> EVERY_WORKLOAD = List.of(
            "lock",
            "lock --workload hot-distant --warm-up 4",
            "lock --workload hot-jvms --warm-up 20",
            "stock",
            "stock-scale",
            "ledger",
            "ledger --workload h2,h2-file --rounds 4",
            "http",
            "failover",
            "growth");

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() {
        for (String arguments : EVERY_WORKLOAD) {
            spec.commandLine().getOut().println("\n## latchkey bench " + arguments + "\n");
            int exitCode = new CommandLine(new BenchCommand())
                    .setOut(spec.commandLine().getOut())
                    .setErr(spec.commandLine().getErr())
                    .execute(arguments.split(" "));
            if (exitCode != ExitCode.OK) {
                return exitCode;
            }
        }
        return ExitCode.OK;
    }
}
