package dev.latchkey.server.cli;

import static dev.latchkey.server.cli.Formats.printable;

import java.io.PrintWriter;
import java.util.Iterator;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** A command's two streams and its {@code --json} flag, as a mixin. Data goes to one stream, all else to the other. */
public final class Output {
    private static final int LINES_PER_FLUSH = 1_000;

    @SuppressWarnings("NullAway.Init") // Set by picocli.
    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    private long lines;

    /** Returns whether JSON was asked for. */
    public boolean wantsJson() {
        return json;
    }

    /** Prints a line of data. Users' text in it cannot start another line or steer the terminal. */
    public void line(String text) {
        write(printable(text) + "\n");
    }

    /** Prints one JSON value, without holding its text in memory. */
    public void json(Object value) {
        jsonWriter()
                .withDefaultPrettyPrinter()
                .without(StreamWriteFeature.AUTO_CLOSE_TARGET)
                .writeValue(command.commandLine().getOut(), value);
        write("\n");
    }

    /** Prints a JSON array of any length, an element to a line. */
    public void jsonArray(Iterator<?> elements) {
        if (!elements.hasNext()) {
            write("[]\n");
            return;
        }
        ObjectWriter writer = jsonWriter();
        write("[\n");
        while (elements.hasNext()) {
            String element = writer.writeValueAsString(elements.next());
            write("  " + element + (elements.hasNext() ? ",\n" : "\n"));
        }
        write("]\n");
    }

    private static ObjectWriter jsonWriter() {
        return JsonMapper.shared().writer().with(new TerminalSafeJson());
    }

    /** Prints data as it is. */
    public void write(String text) {
        command.commandLine().getOut().print(text);
        if (++lines % LINES_PER_FLUSH == 0) {
            flush(command.commandLine().getOut());
        }
    }

    /** Tells the user something that is not data, after the data so far. */
    public void note(String text) {
        flush(command.commandLine().getOut());
        command.commandLine().getErr().println(printable(text));
    }

    /** Starts to report on work, if it turns out to be long. */
    public Progress progress(String activity) {
        return new Progress(command.commandLine().getErr(), printable(activity));
    }

    /** Flushes, and throws if the reader has gone or the disk is full. */
    static void flush(PrintWriter out) {
        if (out.checkError()) {
            throw new IllegalStateException("The output is incomplete: its reader has gone, or the disk is full.");
        }
    }
}
