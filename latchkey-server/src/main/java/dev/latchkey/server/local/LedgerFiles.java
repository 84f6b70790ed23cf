package dev.latchkey.server.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The files of the local H2. H2 creates them with the process's usual mode, among them the lock file with the key to its
 * server, so they are kept in a private folder, {@code h2/}.
 *
 * <p>{@code ledger.mv.db} in the data folder is a link into it. H2 follows the link before it names its other files, so
 * whatever opens the ledger under that name shares the same database and leaves nothing outside. Version 0.1.0 kept the
 * files themselves there.
 */
final class LedgerFiles {
    private static final String DATABASE = "ledger.mv.db";
    private static final String ALL = "ledger.{mv.db,mv.db.*File,lock.db,trace.db,trace.db.old,*.temp.db}";
    private static final String PRIVATE_FOLDER = "h2";
    private static final Path TARGET = Path.of(PRIVATE_FOLDER, DATABASE);

    private final Path folder;
    private final Path link;
    private final Path inside;
    private final Path database;

    LedgerFiles(Path folder) {
        this.folder = folder;
        this.link = folder.resolve(DATABASE);
        this.inside = folder.resolve(PRIVATE_FOLDER);
        this.database = folder.resolve(TARGET);
    }

    /**
     * Also true if the link's target cannot be checked, so that a user without access gets an error instead of going on
     * without the ledger.
     */
    boolean exist() {
        return Files.exists(database) || (Files.exists(link, NOFOLLOW_LINKS) && !Files.notExists(link));
    }

    /** Returns the name under which H2 opens the files, once they are as private as they can be made. */
    Path name() throws IOException {
        return (moveToPrivateFolder() ? inside : folder).resolve("ledger");
    }

    /**
     * Makes the private folder and moves into it any files that lie outside.
     *
     * @return false if a process has them open there; they then stay, for their owner alone
     */
    boolean moveToPrivateFolder() throws IOException {
        forEachOutside(FilePermissions::restrict);
        if (Files.isRegularFile(link, NOFOLLOW_LINKS) && !moveUnlessOpen()) {
            return false;
        }
        FilePermissions.privateFolder(inside);
        try {
            Files.createSymbolicLink(link, TARGET);
        } catch (FileAlreadyExistsException existing) {
            if (!Files.readSymbolicLink(link).equals(TARGET)) {
                throw new IllegalStateException(link
                        + " is a link to another place, where others might read the ledger."
                        + " Delete the link, and move its target to " + database + ". That folder may be a link.");
            }
        }
        // Restricts the file too, because a copy made through the link has its mode but not the private folder.
        FilePermissions.privateFile(database);
        return true;
    }

    private boolean moveUnlessOpen() throws IOException {
        // A backup that follows links has the same file twice.
        // They are compared first, since closing the file afterwards would end the lock on it.
        if (Files.exists(database) && Files.mismatch(link, database) != -1) {
            throw new IllegalStateException(
                    "There are two ledgers, " + link + " and " + database + ". Move the wrong one away.");
        }
        try (FileChannel file = FileChannel.open(link, WRITE)) {
            if (file.tryLock() == null) {
                return false;
            }
            requireLinks();
            FilePermissions.privateFolder(inside);
            FilePermissions.copyOwner(link, inside);
            forEachOutside(old -> Files.move(old, inside.resolve(old.getFileName()), REPLACE_EXISTING));
            return true;
        } catch (OverlappingFileLockException openInThisProcess) {
            return false;
        }
    }

    /**
     * Checks that the file system supports links before anything is moved. Without the link, the old name would open a
     * new, empty ledger.
     */
    private void requireLinks() throws IOException {
        Path trial = folder.resolve(DATABASE + ".link");
        Files.deleteIfExists(trial);
        Files.delete(Files.createSymbolicLink(trial, TARGET));
    }

    private interface Step {
        void take(Path file) throws IOException;
    }

    private void forEachOutside(Step step) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, ALL)) {
            for (Path file : files) {
                if (Files.isRegularFile(file, NOFOLLOW_LINKS)) {
                    step.take(file);
                }
            }
        }
    }
}
