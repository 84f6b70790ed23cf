package dev.latchkey.server.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The folder of a local {@code serve}: Redis's files in {@code redis/}, the ledger in {@code h2/}, and in
 * {@code redis.url} the address at which the commands find that Redis. Each is for its owner alone, whatever the mode of
 * the folder.
 *
 * <p>The port is new at each start, and an old one may be another program's by now. So the service keeps a lock on
 * {@code redis.url}, which the kernel drops however the process ends, and a file that is not locked is stale.
 */
public final class DataFolder {
    private static final String REDIS_FOLDER = "redis";
    private static final String URL_FILE = "redis.url";
    private static final String WAYS_OUT = " Start 'latchkey serve', give its folder with --data, or name a Redis"
            + " with --redis or LATCHKEY_REDIS_URL.";

    /**
     * The URLs that this process has published. It must not open those files again, because closing any channel to a
     * file releases the process's lock on it.
     */
    private static final Map<Path, String> PUBLISHED_HERE = new ConcurrentHashMap<>();

    private final Path path;
    private final LedgerFiles ledger;

    /** A published URL. Closing it takes it back. */
    public interface Publication extends AutoCloseable {
        @Override
        void close();
    }

    /** Names a folder, without touching it. */
    public DataFolder(Path path) {
        this.path = path.toAbsolutePath().normalize();
        this.ledger = new LedgerFiles(this.path);
    }

    /** Returns the folder's absolute path. */
    public Path path() {
        return path;
    }

    /** Creates the folder, for this user alone, unless it exists, and makes private what it holds. */
    public DataFolder create() {
        try {
            if (!Files.isDirectory(path)) {
                Files.createDirectories(
                        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            }
            FilePermissions.protectEntries(path);
            if (Files.exists(path.resolve(REDIS_FOLDER))) {
                redisFolder();
            }
            if (ledger.exist() && !ledger.moveToPrivateFolder()) {
                throw new IllegalStateException("Another process has the ledger in " + path + " open where other users"
                        + " could reach it. Stop that process, and the ledger is moved to a private folder.");
            }
            return this;
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** Returns the folder for the local Redis's own files, which it creates if need be. */
    public Path redisFolder() {
        try {
            return FilePermissions.privateFolder(path.resolve(REDIS_FOLDER));
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /**
     * Tells the commands where the local Redis is. Start Redis first, since its lock on the folder keeps a second
     * service out.
     */
    public Publication publishRedisUrl(String url) {
        try {
            Path draft = Files.writeString(Files.createTempFile(create().path, URL_FILE, null), url + "\n");
            FileChannel channel = FileChannel.open(draft, WRITE);
            channel.lock();
            Path file = Files.move(draft, urlFile(), ATOMIC_MOVE);
            PUBLISHED_HERE.put(file, url);
            return () -> {
                try (channel) {
                    if (PUBLISHED_HERE.remove(file, url)) {
                        Files.deleteIfExists(file);
                    }
                } catch (IOException e) {
                    throw unusable(e);
                }
            };
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /**
     * Returns the URL of the Redis that a running {@code serve} has started in this folder.
     *
     * @throws IllegalStateException if there is none
     */
    public String redisUrl() {
        try {
            Path file = urlFile();
            String ours = PUBLISHED_HERE.get(file);
            return ours != null ? ours : readIfLocked(file);
        } catch (NoSuchFileException e) {
            throw new IllegalStateException("No local Redis is running in " + path + "." + WAYS_OUT, e);
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    private String readIfLocked(Path file) throws IOException {
        FilePermissions.requireTrusted(file);
        try (FileChannel channel = FileChannel.open(file, READ)) {
            if (channel.tryLock(0, Long.MAX_VALUE, true) != null) {
                throw new IllegalStateException("The service that used " + path + " is no longer running." + WAYS_OUT);
            }
            return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8).strip();
        }
    }

    /** Returns whether a service has made its ledger here. */
    public boolean hasLedger() {
        return ledger.exist();
    }

    /**
     * Returns the URL of the local H2 ledger, which needs no user or password. The first process to open it serves the
     * others, on loopback only and to those who can read its lock file. H2 reads its address once, so call this
     * before any other use of H2.
     *
     * <p>With a write delay, H2 saves its tables one after the other while a transaction goes on changing them. A kill can
     * then leave half of a commit, or a row that no update ever gets to lock. Without the delay, each commit saves them.
     */
    public String jdbcUrl() {
        if (path.toString().contains(";")) {
            throw new IllegalArgumentException(
                    "H2 cannot keep a database under a path with a semicolon. Name another folder with --data.");
        }
        System.setProperty("h2.bindAddress", "127.0.0.1");
        try {
            return "jdbc:h2:file:" + ledger.name() + ";AUTO_SERVER=TRUE;WRITE_DELAY=0";
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    private Path urlFile() throws IOException {
        return path.toRealPath().resolve(URL_FILE);
    }

    private UncheckedIOException unusable(IOException cause) {
        return new UncheckedIOException(
                "Cannot use the data folder " + path + " (" + cause + "). Name another with --data.", cause);
    }
}
