package dev.latchkey.localredis;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * One server's lock on a folder of lasting data. Redis takes no lock itself, and two servers would corrupt its files.
 */
final class DataFolder implements AutoCloseable {
    /**
     * The folders that this process has locked. It must not open their lock files again, because closing any channel to
     * a file releases the process's lock on it.
     */
    private static final Set<Path> CLAIMED = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lockFile;

    private DataFolder(Path path) throws IOException {
        this.path = path;
        if (!CLAIMED.add(path)) {
            throw taken();
        }
        try {
            lockFile = FileChannel.open(path.resolve("latchkey.lock"), CREATE, WRITE);
        } catch (IOException e) {
            CLAIMED.remove(path);
            throw e;
        }
        try {
            if (lockFile.tryLock() == null) {
                throw taken();
            }
        } catch (IOException | IllegalStateException e) {
            close();
            throw e;
        }
    }

    static DataFolder claim(Path folder) {
        try {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            return new DataFolder(folder.toRealPath());
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot keep data in " + folder + "; name a folder that you can write to", e);
        }
    }

    /** Returns whether any server has used the folder, which then has more than the file that this claim locks. */
    boolean hasBeenUsed() throws IOException {
        try (Stream<Path> entries = Files.list(path)) {
            return entries.count() > 1;
        }
    }

    /** Deletes the snapshots and append-only files of a server that has ended, and leaves its settings. */
    static void deleteSavedKeys(Path folder) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            for (Path entry : entries) {
                if (Files.isDirectory(entry)) {
                    deleteSavedKeys(entry);
                } else if (entry.getFileName().toString().matches(".*\\.(rdb|aof|manifest)")) {
                    Files.deleteIfExists(entry);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete Redis's data in " + folder, e);
        }
    }

    private IllegalStateException taken() {
        return new IllegalStateException(
                "Another Redis keeps its data in " + path + "; stop it, or name another folder");
    }

    @Override
    public void close() {
        Closeables.closeQuietly(lockFile);
        CLAIMED.remove(path);
    }
}
