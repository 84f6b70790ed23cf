package dev.latchkey.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What one {@code latchkey} command printed. */
public record LabRun(int exitCode, String out, String err) {
    /** Flags that make a timed benchmark as short as it can be. */
    public static final String BRIEFLY = " --warm-up 0 --rounds 1 --seconds 0.05";

    /** Runs a command in this JVM. Its arguments are separated by spaces. */
    public static LabRun of(String command) {
        return of(command.split(" "));
    }

    public static LabRun of(String[] arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Lab.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new LabRun(exitCode, out.toString(), err.toString());
    }

    /** The output of a run that must have succeeded. */
    public String output() {
        assertThat(exitCode).as("%s%n%s", err, out).isZero();
        return out;
    }

    public JsonNode json() {
        return JsonMapper.shared().readTree(output());
    }

    public <T> T json(Class<T> type) {
        return JsonMapper.shared().readValue(output(), type);
    }

    /** The reason given by a run that must have refused its flags. */
    public String refusal() {
        assertThat(exitCode).isEqualTo(2);
        return err.lines().findFirst().orElseThrow();
    }
}
