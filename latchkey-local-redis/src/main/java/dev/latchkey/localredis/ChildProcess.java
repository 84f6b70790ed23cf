package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A process that can be frozen, thawed and killed, and that never outlives this JVM, even if the JVM is killed with
 * {@code SIGKILL} while the process is frozen. Its standard output and error are read together, as UTF-8 lines.
 * Thread-safe.
 */
public final class ChildProcess implements AutoCloseable {
    /**
     * A shell that waits for one line and then runs the command under its own process id. So the guardian knows that id
     * before the command starts.
     */
    private static final List<String> GATE = List.of("/bin/sh", "-c", "read -r go && exec \"$@\"", "sh");

    /** How long to wait for the rest of an ended process's output. A child of that process may keep the pipe open. */
    private static final Duration LAST_OUTPUT_WAIT = Duration.ofSeconds(1);

    private final String program;
    private final Guardian guardian;
    private final Process process;
    private final OutputLines lines = new OutputLines();

    /** Starts a command under a guardian, which can be used again for the next process after {@link #kill()}. */
    ChildProcess(List<String> command, Consumer<String> eachLine, Guardian guardian) {
        this.program = command.get(0);
        this.guardian = guardian;
        try {
            process =
                    Setsid.start(Stream.concat(GATE.stream(), command.stream()).toList());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot start " + program, e);
        }
        guardian.watch(pid());
        send("go");
        DaemonThreads.start("child-output-" + pid(), () -> readOutput(eachLine));
        DaemonThreads.start("child-exit-" + pid(), this::awaitExit);
    }

    /** Starts a program, given with its arguments. No shell interprets them. */
    public static ChildProcess start(List<String> command) {
        return start(command, line -> {});
    }

    /** Starts a program and also hands each line that it prints to {@code eachLine}, in order, on one thread. */
    public static ChildProcess start(List<String> command, Consumer<String> eachLine) {
        if (command.isEmpty()) {
            throw new IllegalArgumentException("The command is empty; give a program and its arguments");
        }
        Guardian guardian = Guardian.start();
        try {
            return new ChildProcess(command, eachLine, guardian);
        } catch (RuntimeException e) {
            guardian.close();
            throw e;
        }
    }

    /** The command that runs a main class with this JVM's Java and class path. */
    public static List<String> javaCommand(List<String> jvmOptions, Class<?> mainClass, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // A killed JVM would leave its performance counters' file in the temporary folder.
        command.add("-XX:-UsePerfData");
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
        command.addAll(List.of(arguments));
        return List.copyOf(command);
    }

    /** The program's process id. */
    public long pid() {
        return process.pid();
    }

    /** Whether the process has not ended. A frozen process is alive. */
    public boolean isAlive() {
        return process.isAlive();
    }

    /** Writes a line to the process's standard input. */
    public synchronized void send(String line) {
        try {
            OutputStream input = process.getOutputStream();
            input.write((line + "\n").getBytes(UTF_8));
            input.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(this + " takes no more input. Its output:\n" + output(), e);
        }
    }

    /**
     * Returns the next line that contains {@code text}. Each call reads on from where the last one stopped.
     *
     * @throws IllegalStateException with the output so far, if the process or the limit ends first
     */
    public String awaitLine(String text, Duration limit) throws InterruptedException {
        return lines.next(text, limit).orElseThrow(() -> {
            String what = lines.hasEnded() ? "ended" : "ran for " + limit.toMillis() + " ms more";
            return new IllegalStateException(
                    this + " " + what + " without printing \"" + text + "\". Its output:\n" + output());
        });
    }

    /** What the process has printed so far, up to the last 10,000 lines. */
    public String output() {
        if (!isAlive()) {
            lines.awaitEnd(LAST_OUTPUT_WAIT);
        }
        return lines.text();
    }

    /** Stops the process with {@code SIGSTOP}, as a long pause or a suspended machine would. */
    public void freeze() {
        signal("STOP");
    }

    /** Lets a frozen process go on. */
    public void thaw() {
        signal("CONT");
    }

    private void signal(String name) {
        if (!isAlive()) {
            throw new IllegalStateException(this + " has ended, so it cannot be frozen or thawed");
        }
        guardian.signal(name);
    }

    /** Ends the process with {@code SIGKILL} and waits until it is gone. Does nothing if it has ended. */
    public void kill() {
        // Process.destroyForcibly() would also discard output that has not been read yet.
        process.toHandle().destroyForcibly();
        awaitExit();
    }

    /** Kills the process and ends its guardian. */
    @Override
    public void close() {
        kill();
        guardian.close();
    }

    @Override
    public String toString() {
        return program + " (process " + pid() + ")";
    }

    private void awaitExit() {
        process.onExit().join();
        guardian.forget(pid());
    }

    private void readOutput(Consumer<String> eachLine) {
        try (BufferedReader reader = process.inputReader(UTF_8)) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                eachLine.accept(line);
                lines.add(line);
            }
        } catch (IOException e) {
            lines.add("(the rest could not be read: " + e.getMessage() + ")");
        } finally {
            lines.end();
        }
    }
}
