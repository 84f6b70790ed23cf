package dev.latchkey.server.cli;

import dev.latchkey.LatchkeyException;
import dev.latchkey.Secrets;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleConflictException;
import dev.latchkey.stock.SaleSuspendedException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Turns what a command throws into one message and an exit code. An {@link IllegalArgumentException} is bad input; an
 * {@link IllegalStateException}, an I/O error or a {@link LatchkeyException} is a failure. Anything else is a bug, and
 * keeps its stack trace.
 */
public final class ErrorReporter {
    private ErrorReporter() {}

    /** Reports flags that could not be parsed. */
    public static int reportBadFlags(ParameterException error, String[] args) {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        print(Secrets.hide(String.valueOf(error.getMessage())), err);
        UnmatchedArgumentException.printSuggestions(error, err);
        if (command.getSubcommands().isEmpty()) {
            err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        } else {
            command.usage(err);
        }
        return command.getCommandSpec().exitCodeOnInvalidInput();
    }

    /** Reports a command that has failed. */
    public static int reportFailure(Exception error, CommandLine command, ParseResult parsed) {
        if (error instanceof IllegalArgumentException
                || error instanceof LatchkeyException
                || error instanceof IllegalStateException
                || error instanceof IOException
                || error instanceof UncheckedIOException) {
            print(messageOf(error), command.getErr());
        } else {
            error.printStackTrace(command.getErr());
        }
        int code = exitCodeOf(error);
        return code == ExitCodes.BAD_INPUT
                ? command.getCommandSpec().exitCodeOnInvalidInput()
                : Math.max(code, command.getCommandSpec().exitCodeOnExecutionException());
    }

    /** A message may have several lines, and quote names that others have chosen. */
    private static void print(String message, PrintWriter err) {
        ("latchkey: " + message).lines().map(Formats::printable).forEach(err::println);
    }

    /** Returns which of the shared exit codes an error has. */
    public static int exitCodeOf(Exception error) {
        if (error instanceof SaleSuspendedException || error instanceof SaleLostException) {
            return ExitCodes.NEEDS_RECOVERY;
        }
        boolean badInput = error instanceof IllegalArgumentException
                || error instanceof NoSuchSaleException
                || error instanceof SaleConflictException;
        return badInput ? ExitCodes.BAD_INPUT : ExitCodes.FAILED;
    }

    /** Returns an error's message for a user of the jar, who has a flag where the library names a call. */
    public static String messageOf(Exception error) {
        return Secrets.hide(String.valueOf(error.getMessage()))
                .replace("allowEviction(true)", "--allow-eviction")
                .replace("call removeGroup", "give its name with --remove-group");
    }
}
