package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Keys;
import org.jspecify.annotations.Nullable;

/** Maps the names that users give their locks to keys in Redis, and back. */
record LockNames(String prefix) {
    static final int MAX_LENGTH = 1024;

    /** Returns the name, or throws if a lock cannot have it. */
    String checked(String name) {
        Require.text("A lock's name", name, 1, MAX_LENGTH);
        Keys.requireUnreserved(prefix + name);
        return name;
    }

    LockKeys keys(String name) {
        return LockKeys.of(prefix + name);
    }

    /** Returns null if the key does not have the prefix. */
    @Nullable
    String nameOf(String key) {
        return key.startsWith(prefix) ? key.substring(prefix.length()) : null;
    }
}
