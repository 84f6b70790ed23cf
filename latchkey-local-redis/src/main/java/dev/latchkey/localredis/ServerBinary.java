package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;

/** Chooses the {@code redis-server} to run: the one named, else the one on the PATH, else the bundled one. */
final class ServerBinary {
    private static final String VARIABLE = "LATCHKEY_REDIS_SERVER";
    private static final String NAME = "redis-server";
    private static final String BUNDLED_VERSION = "7.0.15";
    private static final Map<String, String> SYSTEMS = Map.of("Linux", "linux", "Mac OS X", "darwin");
    private static final Map<String, String> PROCESSORS =
            Map.of("amd64", "amd64", "x86_64", "amd64", "aarch64", "arm64", "i386", "386", "x86", "386");

    private ServerBinary() {}

    /** The bundled binary, if it comes to that, is unpacked into {@code folder}. */
    static Path find(Map<String, String> environment, Path folder) throws IOException {
        String named = environment.getOrDefault(VARIABLE, "");
        if (!named.isEmpty()) {
            if (!isProgram(Path.of(named))) {
                throw new IllegalStateException(VARIABLE + " is " + named
                        + ", which is not an executable file; set it to the path of a redis-server, or unset it");
            }
            return Path.of(named).toAbsolutePath();
        }
        for (String entry : environment.getOrDefault("PATH", "").split(File.pathSeparator, -1)) {
            Path candidate = Path.of(entry, NAME);
            if (!entry.isEmpty() && isProgram(candidate)) {
                return candidate.toAbsolutePath();
            }
        }
        return unpack(folder.resolve(NAME));
    }

    private static boolean isProgram(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }

    private static Path unpack(Path target) throws IOException {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch");
        String resource = "/%s-%s-%s-%s"
                .formatted(
                        NAME,
                        BUNDLED_VERSION,
                        SYSTEMS.getOrDefault(system, system),
                        PROCESSORS.getOrDefault(processor, processor));
        try (InputStream binary = ServerBinary.class.getResourceAsStream(resource)) {
            if (binary == null) {
                throw new IllegalStateException("No redis-server is bundled for " + system + " on " + processor
                        + "; put one on the PATH or name it in " + VARIABLE);
            }
            writeThroughShell(binary, target);
        }
        return Files.setPosixFilePermissions(target, PosixFilePermissions.fromString("rwx------"));
    }

    /**
     * Leaves the writing to another process. If this JVM had the file open, a process that another thread is starting
     * would inherit it for a moment, and Linux would refuse to run the binary meanwhile: "Text file busy".
     */
    private static void writeThroughShell(InputStream content, Path target) throws IOException {
        Process writer = Setsid.start(List.of("/bin/sh", "-c", "command -p cat > \"$0\"", target.toString()));
        try (InputStream errors = writer.getInputStream()) {
            IOException unsent = null;
            try (OutputStream input = writer.getOutputStream()) {
                content.transferTo(input);
            } catch (IOException e) {
                // If the shell has failed, this is only a broken pipe. Its output has the cause, such as a full disk.
                unsent = e;
            }
            String complaint = new String(errors.readAllBytes(), UTF_8).strip();
            if (writer.onExit().join().exitValue() != 0) {
                throw new IOException("Cannot write " + target + ": " + complaint, unsent);
            } else if (unsent != null) {
                throw unsent;
            }
        }
    }
}
