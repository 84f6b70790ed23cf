package dev.latchkey.server.locks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Talks to {@code guardian.sh}, which can do what a JVM cannot: send any signal, reach a group, and outlive a kill. */
final class CommandGuardian implements AutoCloseable {
    /** The prefix of the environment variable that marks a command and its descendants. */
    static final String MARK_PREFIX = "LATCHKEY_RUN_";

    private final PrintWriter requests;
    private final BufferedReader answers;

    /**
     * Starts the script.
     *
     * @param launcher a prefix for the command line, such as {@code setsid}
     *
     * @param mark text that only the guarded command's environment contains
     */
    CommandGuardian(List<String> launcher, String mark) throws IOException {
        List<String> command = new ArrayList<>(launcher);
        try (InputStream script = Objects.requireNonNull(CommandGuardian.class.getResourceAsStream("guardian.sh"))) {
            command.addAll(List.of("/bin/sh", "-c", new String(script.readAllBytes(), UTF_8), "guardian", mark));
        }
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
        // Drops the marks of any enclosing 'latchkey run', so that the guardian survives when that one kills this
        // process.
        builder.environment().keySet().removeIf(name -> name.startsWith(MARK_PREFIX));
        Process shell = builder.start();
        requests = new PrintWriter(shell.getOutputStream(), true, UTF_8);
        answers = shell.inputReader(UTF_8);
    }

    void watch(List<Long> ids) {
        send("watch", ids);
    }

    /** Returns whether any of the processes exists. The signal "0" only checks that. */
    boolean signal(String name, List<Long> ids) {
        return ask(name, ids);
    }

    void killMarked() {
        ask("sweep", List.of());
    }

    private boolean ask(String request, List<Long> ids) {
        send(request, ids);
        try {
            return "yes".equals(answers.readLine());
        } catch (IOException guardianWasKilled) {
            return false;
        }
    }

    private void send(String request, List<Long> ids) {
        requests.println(request + " " + ids.stream().map(String::valueOf).collect(joining(" ")));
    }

    @Override
    public void close() {
        send("leave", List.of());
        requests.close();
    }
}
