package dev.latchkey.lab.bench.ledger;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.localredis.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A throw-away PostgreSQL on loopback. It has the default settings, so every commit waits for the disk. */
final class LocalPostgresql implements AutoCloseable {
    private static final String HOST = "127.0.0.1";
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** PostgreSQL refuses to run as root. */
    private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));

    private final TemporaryFolder folder;
    private final ChildProcess server;
    private final String url;

    private LocalPostgresql(TemporaryFolder folder, ChildProcess server, String url) {
        this.folder = folder;
        this.server = server;
        this.url = url;
    }

    /** Returns the folder with PostgreSQL's programs: on the PATH, or else Debian's newest. */
    static Optional<Path> programs() {
        Stream<Path> debian = Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                .flatMap(Stream::of)
                .sorted(Comparator.reverseOrder())
                .map(version -> version.toPath().resolve("bin"));
        String path = Objects.requireNonNullElse(System.getenv("PATH"), "");
        return Stream.concat(Stream.of(path.split(File.pathSeparator)).map(Path::of), debian)
                .filter(folder -> Files.isExecutable(folder.resolve("initdb")))
                .findFirst();
    }

    static LocalPostgresql start(Path programs) throws InterruptedException {
        TemporaryFolder folder = TemporaryFolder.create();
        try {
            return start(programs, folder);
        } catch (IOException | RuntimeException e) {
            folder.close();
            throw new BenchmarkFailure("PostgreSQL did not start: " + e.getMessage(), e);
        }
    }

    private static LocalPostgresql start(Path programs, TemporaryFolder folder)
            throws IOException, InterruptedException {
        String password = UUID.randomUUID().toString();
        Path passwordFile = Files.writeString(folder.path().resolve("password"), password);
        if (IS_ROOT) {
            var owner = programs.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("postgres");
            Files.setOwner(folder.path(), owner);
            Files.setOwner(passwordFile, owner);
        }
        String data = folder.path().resolve("data").toString();
        try (ChildProcess initdb = run(
                programs.resolve("initdb"),
                List.of("-D", data, "--username=latchkey", "--pwfile=" + passwordFile, "--auth=scram-sha-256"),
                List.of("--encoding=UTF8", "--no-locale", "--no-sync"))) {
            initdb.awaitLine("Success", PATIENCE);
        }
        int port = freePort();
        ChildProcess server = run(
                programs.resolve("postgres"),
                List.of("-D", data, "--port=" + port),
                List.of("--listen_addresses=" + HOST, "--unix_socket_directories="));
        try {
            server.awaitLine("ready to accept connections", PATIENCE);
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
        String url = "jdbc:postgresql://" + HOST + ":" + port + "/postgres?user=latchkey&password=" + password;
        return new LocalPostgresql(folder, server, url);
    }

    private static ChildProcess run(Path program, List<String> arguments, List<String> settings) {
        List<String> command = new ArrayList<>(List.of("env", "LC_ALL=C"));
        if (IS_ROOT) {
            command.addAll(List.of("setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"));
        }
        command.add(program.toString());
        command.addAll(arguments);
        command.addAll(settings);
        return ChildProcess.start(command);
    }

    private static int freePort() throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        }
    }

    String url() {
        return url;
    }

    /** Asks it to stop first, since a killed server leaves its shared memory behind. */
    @Override
    public void close() {
        try (folder;
                server) {
            ProcessHandle.of(server.pid()).ifPresent(process -> {
                process.destroy();
                process.onExit()
                        .completeOnTimeout(process, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                        .join();
            });
        }
    }
}
