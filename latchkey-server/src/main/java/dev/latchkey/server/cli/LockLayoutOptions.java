package dev.latchkey.server.cli;

import java.util.Optional;
import picocli.CommandLine.Option;

/** The flags that say how locks are stored, as a mixin. They must be those of the applications. */
public final class LockLayoutOptions {
    @Option(
            names = "--key-prefix",
            paramLabel = "TEXT",
            description = "What stands before a lock's name in its key, as in the applications that share the locks;"
                    + " may be empty. Default: 'lock:', or none with --redisson.")
    private Optional<String> keyPrefix = Optional.empty();

    @Option(names = "--redisson", description = "Locks are stored as Redisson stores them.")
    private boolean redisson;

    /** Returns the prefix of the locks' keys, if one was given. */
    public Optional<String> keyPrefix() {
        return keyPrefix;
    }

    /** Returns whether locks are stored as Redisson stores them. */
    public boolean redisson() {
        return redisson;
    }
}
