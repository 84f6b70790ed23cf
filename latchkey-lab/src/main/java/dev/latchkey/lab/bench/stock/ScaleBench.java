package dev.latchkey.lab.bench.stock;

import dev.latchkey.lab.bench.BenchOptions;
import dev.latchkey.lab.bench.Load;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The command {@code latchkey bench stock-scale}. */
@Command(
        name = "stock-scale",
        description = "Measures a large sale: memory per order, throughput and the slowest script.",
        sortOptions = false)
public final class ScaleBench implements Callable<Integer> {
    private static final int MAX_ORDERS = 10_000_000;
    private static final int MAX_HOLDS = 1_000_000;

    @Option(names = "--orders", paramLabel = "N", description = "Orders to store (default: ${DEFAULT-VALUE}).")
    private int orders = 1_000_000;

    @Option(names = "--holds", paramLabel = "N", description = "Holds that expire at once (default: ${DEFAULT-VALUE}).")
    private int holds = 100_000;

    @Mixin
    private BenchOptions options = new BenchOptions(7, 3);

    @Spec
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        CommandLine command = spec.commandLine();
        BenchOptions.requireCount(command, "--orders", orders, MAX_ORDERS);
        BenchOptions.requireCount(command, "--holds", holds, MAX_HOLDS);
        return options.run(command, (redis, harness) -> {
            Load.boundMemory(redis);
            return new LargeSale(redis, command.getErr()::println).measure(harness, orders, holds);
        });
    }
}
