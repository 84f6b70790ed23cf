package dev.latchkey.server.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Keeps other users of the machine out of the entries of a data folder. The folder itself stays as readable as it is,
 * since it may hold other things, or be a volume that belongs to root.
 */
final class FilePermissions {
    private static final String MODE = "unix:mode";
    private static final String OWNER = "unix:uid";
    private static final int OTHERS_ANYTHING = 0077;
    private static final int OTHERS_WRITE = 0022;
    private static final int STICKY = 01000;

    private FilePermissions() {}

    /** Creates a folder that only its owner can enter, or makes an existing one so. */
    static Path privateFolder(Path entry) throws IOException {
        try {
            Files.createDirectory(
                    entry, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (FileAlreadyExistsException existing) {
            // It may have been copied with another mode.
        }
        restrict(entry);
        return entry;
    }

    /** Creates an empty file that only its owner can read, or makes an existing one so. */
    static void privateFile(Path entry) throws IOException {
        try {
            Files.createFile(entry, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        } catch (FileAlreadyExistsException existing) {
            restrict(entry);
        }
    }

    /** Takes all rights to a file or folder from everyone but its owner. */
    static void restrict(Path entry) throws IOException {
        requireTrusted(entry);
        if (!withdraw(entry, OTHERS_ANYTHING)) {
            throw new IllegalStateException("Other users could read " + entry
                    + ", and its file system does not let that be changed. Name another folder with --data.");
        }
    }

    /** Keeps others from replacing the entries of a folder of this user's. In a sticky folder they cannot anyway. */
    static void protectEntries(Path folder) throws IOException {
        if ((number(folder, MODE) & STICKY) == 0 && number(folder, OWNER) == thisUser()) {
            withdraw(folder, OTHERS_WRITE);
        }
    }

    /** Refuses an entry that another user has put into a folder that was open to them. */
    static void requireTrusted(Path entry) throws IOException {
        int owner = number(entry, OWNER, NOFOLLOW_LINKS);
        if (owner != number(entry.resolveSibling("."), OWNER) && owner != thisUser()) {
            throw new IllegalStateException(entry + " belongs to another user ("
                    + Files.getOwner(entry, NOFOLLOW_LINKS).getName()
                    + "), who could read the orders. Run as that user, or name another folder with --data.");
        }
    }

    /** Gives an entry the owner of another, for when root has made it in a user's folder. */
    static void copyOwner(Path from, Path to) throws IOException {
        int owner = number(from, OWNER, NOFOLLOW_LINKS);
        if (owner != number(to, OWNER, NOFOLLOW_LINKS)) {
            Files.setAttribute(to, OWNER, owner, NOFOLLOW_LINKS);
        }
    }

    /** Returns whether the rights are gone; some file systems ignore a change of mode. */
    private static boolean withdraw(Path path, int rights) throws IOException {
        int mode = number(path, MODE);
        if ((mode & rights) != 0) {
            Files.setAttribute(path, MODE, mode & ~rights);
        }
        return (number(path, MODE) & rights) == 0;
    }

    /** Asks for the owner of a new file, since a container's user often has no name to look up. */
    private static int thisUser() throws IOException {
        Path probe = Files.createTempFile("latchkey-user", null);
        try {
            return number(probe, OWNER);
        } finally {
            Files.delete(probe);
        }
    }

    private static int number(Path path, String attribute, LinkOption... options) throws IOException {
        return (Integer) Files.getAttribute(path, attribute, options);
    }
}
