package dev.latchkey.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.server.cli.CommandRunner;
import dev.latchkey.server.cli.ErrorReporter;
import dev.latchkey.server.doctor.DoctorCommand;
import dev.latchkey.server.importing.ImportCommand;
import dev.latchkey.server.listing.ExportCommand;
import dev.latchkey.server.listing.StockCommand;
import dev.latchkey.server.locks.LocksCommand;
import dev.latchkey.server.locks.RunCommand;
import dev.latchkey.server.locks.UnlockCommand;
import dev.latchkey.server.orders.OrderCommand;
import dev.latchkey.server.recovery.RebuildCommand;
import dev.latchkey.server.recovery.ReconcileCommand;
import dev.latchkey.server.recovery.RecoverCommand;
import dev.latchkey.server.sales.EndCommand;
import dev.latchkey.server.sales.PauseCommand;
import dev.latchkey.server.sales.PurgeCommand;
import dev.latchkey.server.sales.ResumeCommand;
import dev.latchkey.server.sales.SalesCommand;
import dev.latchkey.server.serve.ServeCommand;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The entry point of the jar and of {@code ./latchkey}. Only {@code serve} starts Spring. */
@Command(
        name = "latchkey",
        description = "Runs a sale on Redis, and looks after its stock and locks.",
        mixinStandardHelpOptions = true,
        version = "Latchkey 0.1.0",
        scope = ScopeType.INHERIT,
        usageHelpAutoWidth = true,
        subcommands = {
            ServeCommand.class,
            ImportCommand.class,
            SalesCommand.class,
            StockCommand.class,
            OrderCommand.class,
            ExportCommand.class,
            PauseCommand.class,
            ResumeCommand.class,
            EndCommand.class,
            PurgeCommand.class,
            ReconcileCommand.class,
            RecoverCommand.class,
            RebuildCommand.class,
            LocksCommand.class,
            UnlockCommand.class,
            RunCommand.class,
            DoctorCommand.class,
            CommandLine.HelpCommand.class,
        })
public final class Main {
    private static final String LAB_COMMANDS = """

            Experiments, with ./latchkey in a checkout:
              race       Shows which locks oversell, on real processes.
              bench      Measures Latchkey beside its peers.
              chaos      Runs a sale while servers and networks fail.""";

    private Main() {}

    /** Runs one command and exits with its code. */
    public static void main(String[] args) {
        // Not System.out, which hides a full disk from the writer above it.
        PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
        System.exit(commandLine()
                .setOut(out)
                .setErr(new PrintWriter(System.err, true, UTF_8))
                .execute(args));
    }

    /** Returns the command line, for a caller that wants its own output streams. */
    public static CommandLine commandLine() {
        CommandLine commandLine = new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionStrategy(CommandRunner::run)
                .setParameterExceptionHandler(ErrorReporter::reportBadFlags)
                .setExecutionExceptionHandler(ErrorReporter::reportFailure);
        commandLine.getCommandSpec().usageMessage().footer(LAB_COMMANDS);
        Objects.requireNonNull(commandLine.getSubcommands().get("run")).setStopAtPositional(true);
        return commandLine;
    }
}
