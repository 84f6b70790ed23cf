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

/** Talks to {@code keeper.sh}, which can do what a JVM cannot: send any signal, reach a group, and outlive a kill. */
final class Keeper implements AutoCloseable {
    /** How the name of each command's mark begins. */
    static final String MARK_PREFIX = "LATCHKEY_RUN_";

    private final PrintWriter requests;
    private final BufferedReader answers;

    /**
     * The launcher goes before the shell, and may give it a session of its own. The mark is text that only the
     * command's environment contains.
     */
    Keeper(List<String> launcher, String mark) throws IOException {
        List<String> command = new ArrayList<>(launcher);
        try (InputStream script = Objects.requireNonNull(Keeper.class.getResourceAsStream("keeper.sh"))) {
            command.addAll(List.of("/bin/sh", "-c", new String(script.readAllBytes(), UTF_8), "keeper", mark));
        }
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
        // When an outer run kills this process, the keeper has to outlive it.
        builder.environment().keySet().removeIf(name -> name.startsWith(MARK_PREFIX));
        Process shell = builder.start();
        requests = new PrintWriter(shell.getOutputStream(), true, UTF_8);
        answers = shell.inputReader(UTF_8);
    }

    void watch(List<Long> ids) {
        send("watch", ids);
    }

    /** Returns whether any of them was there. The signal "0" only asks. */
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
        } catch (IOException keeperWasKilled) {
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
