package dev.latchkey.server.cli;

/** The exit codes that the commands share. {@code docs/commands.md} lists them. */
public final class ExitCodes {
    /** The command did its work and found nothing wrong. */
    public static final int OK = 0;

    /** The command ran, and the answer is no: it found differences or dangers, or changed nothing. */
    public static final int NO = 1;

    /** A flag, a name or a file was refused. */
    public static final int BAD_INPUT = 2;

    /** Redis, the database or the disk failed, or could not be reached. */
    public static final int FAILED = 3;

    /** The sale is suspended or lost, and has to be recovered first. */
    public static final int NEEDS_RECOVERY = 4;

    /** The heading of a command's exit codes in its help. */
    public static final String HEADING = "%nExit codes:%n";

    /** The help's line on {@link #BAD_INPUT}. */
    public static final String BAD_INPUT_HELP = "2:A flag, a name or a file was refused.";

    /** The help's line on {@link #FAILED}. */
    public static final String FAILED_HELP = "3:Redis, the database or the disk failed, or could not be reached.";

    /** The help's line on {@link #NEEDS_RECOVERY}. */
    public static final String NEEDS_RECOVERY_HELP = "4:The sale is suspended or lost. See 'latchkey recover'.";

    private ExitCodes() {}
}
