package dev.latchkey.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.lab.Lab;
import java.io.PrintWriter;
import java.io.StringWriter;
import tools.jackson.databind.json.JsonMapper;

/** What one {@code latchkey bench} command printed. */
record BenchRun(int exitCode, String out, String err) {
    static final String BRIEFLY = " --warm-up 0 --rounds 1 --seconds 0.05";

    static BenchRun of(String arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Lab.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(("bench " + arguments).split(" "));
        return new BenchRun(exitCode, out.toString(), err.toString());
    }

    /** The output of a run that must have succeeded. */
    String output() {
        assertThat(exitCode).as("%s", err).isZero();
        return out;
    }

    Report report() {
        return JsonMapper.shared().readValue(output(), Report.class);
    }

    /** The reason given by a run that must have refused its flags. */
    String refusal() {
        assertThat(exitCode).isEqualTo(2);
        return err.lines().findFirst().orElseThrow();
    }
}
