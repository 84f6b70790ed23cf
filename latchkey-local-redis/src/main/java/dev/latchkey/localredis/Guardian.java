package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;

/**
 * The JVM's end of {@code guardian.sh}, which kills one watched process and deletes one folder when it is closed or
 * this JVM ends. A shutdown hook could not do that, since it does not run on {@code SIGKILL}.
 */
final class Guardian implements AutoCloseable {
    private final Process shell;
    private final Writer requests;
    private final BufferedReader answers;
    private boolean closed;

    private Guardian(String folder) {
        try (InputStream script = requireNonNull(Guardian.class.getResourceAsStream("guardian.sh"))) {
            shell = Setsid.start(
                    List.of("/bin/sh", "-c", new String(script.readAllBytes(), UTF_8), "guardian", folder));
            requests = shell.outputWriter(UTF_8);
            answers = shell.inputReader(UTF_8);
            awaitAnswer();
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot run a guardian with /bin/sh (Linux, macOS or WSL is needed): " + e.getMessage(), e);
        }
    }

    static Guardian start() {
        return new Guardian("");
    }

    /** The script creates the folder itself, so that a JVM that is killed at any moment leaves none behind. */
    static Guardian startWithFolder(Path folder) {
        return new Guardian(folder.toString());
    }

    void watch(long pid) {
        request("watch " + pid);
    }

    /** Call once the process has ended, because the system may give its id to another. */
    void forget(long pid) {
        request("forget " + pid);
    }

    void signal(String name) {
        request("signal " + name);
    }

    private synchronized void request(String line) {
        if (closed) {
            return;
        }
        try {
            requests.write(line + "\n");
            requests.flush();
            awaitAnswer();
        } catch (IOException e) {
            throw new UncheckedIOException("The guardian process " + shell.pid() + " has gone", e);
        }
    }

    private void awaitAnswer() throws IOException {
        String answer = answers.readLine();
        if (!"ok".equals(answer)) {
            throw new IOException(answer == null ? "it ended early" : answer);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            requests.close();
        } catch (IOException e) {
            throw new UncheckedIOException("The guardian process " + shell.pid() + " has gone", e);
        }
        shell.onExit().join();
    }
}
