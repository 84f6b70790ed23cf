package dev.latchkey.server.locks;

import dev.latchkey.Latchkey;
import dev.latchkey.server.cli.LockLayoutOptions;
import dev.latchkey.server.cli.RedisOptions;
import picocli.CommandLine.Mixin;

/** The flags that say where locks are stored, as a mixin. */
final class LockOptions {
    @Mixin
    private LockLayoutOptions layout = new LockLayoutOptions();

    @Mixin
    private RedisOptions redis = new RedisOptions();

    Latchkey.Builder builder() {
        Latchkey.Builder builder = redis.builder().redissonCompatible(layout.redisson());
        return layout.keyPrefix().map(builder::keyPrefix).orElse(builder);
    }

    /** With no prefix, a mistyped name can be any key. */
    boolean hasNoPrefix() {
        return layout.keyPrefix().map(String::isEmpty).orElse(layout.redisson());
    }
}
