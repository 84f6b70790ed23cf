package dev.latchkey.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.lab.Lab;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;

/** What one {@code latchkey bench} command printed. */
public record BenchRun(int exitCode, String out, String err) {
    public static BenchRun of(String arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Lab.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(("bench " + arguments).split(" "));
        return new BenchRun(exitCode, out.toString(), err.toString());
    }

    /** The output of a run that must have succeeded. */
    public String output() {
        assertThat(exitCode).as("%s", err).isZero();
        return out;
    }

    public Report report() throws IOException {
        return new ObjectMapper().readValue(output(), Report.class);
    }

    /** The reason given by a run that must have refused its flags. */
    public String refusal() {
        assertThat(exitCode).isEqualTo(2);
        return err.lines().findFirst().orElseThrow();
    }
}
