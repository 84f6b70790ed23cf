package dev.latchkey.server.sales;

import dev.latchkey.server.cli.Output;
import dev.latchkey.stock.Sale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags and the connection of a command that changes one sale. */
abstract class ChangeCommand implements Callable<Integer> {
    @Option(names = "--sale", required = true, paramLabel = "NAME", description = "The sale.")
    String sale = "";

    @Mixin
    StoreOptions options = new StoreOptions();

    @Mixin
    Output output = new Output();

    @Override
    public final Integer call() {
        try (Stores stores = options.connect()) {
            return change(stores.latchkey().sale(sale), stores);
        }
    }

    /** Returns the exit code. The sale may not exist. */
    abstract int change(Sale target, Stores stores);
}
