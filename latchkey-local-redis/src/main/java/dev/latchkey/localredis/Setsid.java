package dev.latchkey.localredis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Starts processes outside this JVM's process group, where {@code setsid} exists. Ctrl-C signals the whole group, and
 * would stop a server that the JVM's own shutdown still needs.
 */
final class Setsid {
    private static final List<String> SETSID = Stream.of("/usr/bin/setsid", "/bin/setsid")
            .filter(path -> Files.isExecutable(Path.of(path)))
            .limit(1)
            .toList();

    private Setsid() {}

    /** The command keeps the process id, and its errors join its output. */
    static Process start(List<String> command) throws IOException {
        return new ProcessBuilder(
                        Stream.concat(SETSID.stream(), command.stream()).toList())
                .redirectErrorStream(true)
                .start();
    }
}
