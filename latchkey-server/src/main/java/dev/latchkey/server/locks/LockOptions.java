package dev.latchkey.server.locks;

import dev.latchkey.Latchkey;
import dev.latchkey.server.cli.RedisOptions;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say where locks are stored, as a mixin. They must be those of the applications. */
final class LockOptions {
    @Option(
            names = "--key-prefix",
            paramLabel = "TEXT",
            description = "What stands before a lock's name in its key; may be empty. Default: 'lock:', or none with"
                    + " --redisson.")
    private Optional<String> keyPrefix = Optional.empty();

    @Option(names = "--redisson", description = "Locks are stored as Redisson stores them.")
    private boolean redisson;

    @Mixin
    private RedisOptions redis = new RedisOptions();

    Latchkey.Builder builder() {
        Latchkey.Builder builder = redis.builder().redissonCompatible(redisson);
        return keyPrefix.map(builder::keyPrefix).orElse(builder);
    }

    /** With no prefix, a mistyped name can be any key. */
    boolean hasNoPrefix() {
        return keyPrefix.map(String::isEmpty).orElse(redisson);
    }
}
