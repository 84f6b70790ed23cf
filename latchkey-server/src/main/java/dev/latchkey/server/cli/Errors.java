package dev.latchkey.server.cli;

import dev.latchkey.LatchkeyException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.SaleConflictException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Turns what a command throws into one message and an exit code. An {@link IllegalArgumentException} is bad input; an
 * {@link IllegalStateException}, an I/O error or a {@link LatchkeyException} is a failure. Anything else is a bug, and
 * keeps its stack trace.
 */
public final class Errors {
    private static final Pattern USER_INFO = Pattern.compile("(?<=://)\\S*@");
    private static final Pattern SECRET = Pattern.compile("(?i)(?<=(password|pwd|token)=)[^\\s&;']+");

    private Errors() {}

    /** Reports flags that could not be parsed. */
    public static int ofFlags(ParameterException error, String[] args) {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        err.println("latchkey: " + withoutSecrets(String.valueOf(error.getMessage())));
        UnmatchedArgumentException.printSuggestions(error, err);
        if (command.getSubcommands().isEmpty()) {
            err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        } else {
            command.usage(err);
        }
        return command.getCommandSpec().exitCodeOnInvalidInput();
    }

    /** Reports a command that has failed. */
    public static int ofCommand(Exception error, CommandLine command, ParseResult parsed) {
        boolean badInput = error instanceof IllegalArgumentException
                || error instanceof NoSuchSaleException
                || error instanceof SaleConflictException;
        if (badInput
                || error instanceof LatchkeyException
                || error instanceof IllegalStateException
                || error instanceof IOException
                || error instanceof UncheckedIOException) {
            command.getErr().println("latchkey: " + withoutSecrets(String.valueOf(error.getMessage())));
        } else {
            error.printStackTrace(command.getErr());
        }
        return badInput
                ? command.getCommandSpec().exitCodeOnInvalidInput()
                : Math.max(Exit.FAILED, command.getCommandSpec().exitCodeOnExecutionException());
    }

    /** Hides the passwords of any URLs that a parser or a driver has quoted. */
    public static String withoutSecrets(String message) {
        return SECRET.matcher(USER_INFO.matcher(message).replaceAll("***@")).replaceAll("***");
    }
}
