package dev.latchkey.lab;

import dev.latchkey.lab.chaos.ChaosCommand;
import dev.latchkey.lab.race.RaceCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The entry point that {@code ./latchkey} hands over to. */
@Command(
        name = "latchkey",
        description = "Experiments that show what Latchkey does, on real processes and a real Redis.",
        mixinStandardHelpOptions = true,
        version = "Latchkey 0.1.0",
        scope = ScopeType.INHERIT,
        subcommands = {RaceCommand.class, ChaosCommand.class, BenchCommand.class})
public final class Lab {
    private Lab() {}

    /** Runs one command and exits with its code. */
    public static void main(String[] args) {
        System.exit(commandLine().execute(args));
    }

    /** Returns the command line, for a caller that wants its own output streams. */
    public static CommandLine commandLine() {
        return new CommandLine(new Lab());
    }
}
