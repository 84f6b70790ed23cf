package dev.latchkey.server.locks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells whether this process has a terminal, and whether it runs in its foreground. */
final class Terminal {
    /** Indexes of fields in {@code /proc/self/stat}, counted from after the program's name. */
    private static final int OWN_GROUP = 2;

    private static final int FOREGROUND_GROUP = 5;

    private Terminal() {}

    static boolean isAttached() {
        try {
            Files.newInputStream(Path.of("/dev/tty")).close();
            return true;
        } catch (IOException none) {
            return false;
        }
    }

    /** Returns whether Ctrl-C reaches this process's children by itself. */
    static boolean isForeground() {
        try {
            String stat = Files.readString(Path.of("/proc/self/stat"), StandardCharsets.ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            return fields[OWN_GROUP].equals(fields[FOREGROUND_GROUP]);
        } catch (IOException notLinux) {
            return isAttached();
        }
    }
}
