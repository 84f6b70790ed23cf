package dev.latchkey.internal.lock.interop;

import java.util.Map;

/** What a lock's key holds. The scripts are the same, and include one or another file to read and write the key. */
public enum KeyLayout {
    /** A string with the owner id, as {@code SET NX} recipes write. */
    STRING("key-string.lua", "lock:"),
    /** A hash, as Redisson's {@code getLock} writes. */
    REDISSON("key-redisson.lua", "");

    private final String keyFile;
    private final String usualPrefix;

    KeyLayout(String keyFile, String usualPrefix) {
        this.keyFile = keyFile;
        this.usualPrefix = usualPrefix;
    }

    /** Returns the file that stands for {@code key-layout.lua} where a script includes that. */
    public Map<String, String> includes() {
        return Map.of("key-layout.lua", "/dev/latchkey/internal/lock/interop/" + keyFile);
    }

    /** Returns the key prefix of a client that sets none. */
    public String usualPrefix() {
        return usualPrefix;
    }

    /** Returns the key of the Spring Integration registry that would store its locks under this prefix, or else "". */
    public String registryKey(String prefix) {
        return this == STRING && prefix.endsWith(":") ? prefix.substring(0, prefix.length() - 1) : "";
    }
}
