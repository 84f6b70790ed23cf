package dev.latchkey.server.cli;

import picocli.CommandLine;
import picocli.CommandLine.ExecutionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** Runs the chosen command, between the checks that every command needs. */
public final class CommandRunner {
    private static final char UNDECODED = '\uFFFD';

    private CommandRunner() {}

    /** Returns the command's exit code. */
    public static int run(ParseResult parsed) {
        CommandLine command =
                parsed.asCommandLineList().get(parsed.asCommandLineList().size() - 1);
        // Java replaces each byte that it cannot decode by this character, so two names could become the same lock or
        // sale.
        if (parsed.originalArgs().stream().anyMatch(argument -> argument.indexOf(UNDECODED) >= 0)) {
            throw new ParameterException(
                    command, "An argument has characters that this locale cannot read. Set LC_ALL=C.UTF-8.");
        }
        try {
            int code = new CommandLine.RunLast().execute(parsed);
            Output.flush(command.getOut());
            return code;
        } catch (IllegalStateException e) {
            throw new ExecutionException(command, "The output failed.", e);
        } catch (OutOfMemoryError e) {
            throw new ExecutionException(
                    command,
                    "The heap is full.",
                    new IllegalStateException("Java has run out of memory. Give it more, such as with"
                            + " JAVA_TOOL_OPTIONS=-Xmx2g, and run the command again."));
        }
    }
}
