package dev.latchkey.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.ChildProcess;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What one command printed, and its exit code. */
public record Cli(int code, String out, String err) {
    /** For a JVM that ends before the optimising compiler or a parallel collector would pay off. */
    public static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    /** The resource lock of tests that call {@code run} in this JVM, which replaces the JVM's signal handlers. */
    public static final String SIGNALS = "signal handlers";

    /** Runs a command in this JVM. */
    public static Cli run(Object... words) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int code = Main.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(flat(words));
        return new Cli(code, out.toString(), err.toString());
    }

    /** Returns a process that would run the command, with none of this one's settings for Latchkey. */
    public static ProcessBuilder process(List<String> jvmOptions, Object... words) {
        ProcessBuilder process =
                new ProcessBuilder(new ArrayList<>(ChildProcess.javaCommand(jvmOptions, Main.class, flat(words))));
        process.environment().keySet().removeIf(name -> name.startsWith("LATCHKEY_"));
        return process;
    }

    private static String[] flat(Object[] words) {
        return Stream.of(words)
                .flatMap(word -> word instanceof Object[] several ? Stream.of(several) : Stream.of(word))
                .map(Object::toString)
                .toArray(String[]::new);
    }

    public Cli exitsWith(int expected) {
        assertThat(code).as("exit code after%n%s%s", out, err).isEqualTo(expected);
        assertThat(err).doesNotContain("\tat ");
        return this;
    }

    public JsonNode json() {
        return JsonMapper.shared().readTree(out);
    }
}
