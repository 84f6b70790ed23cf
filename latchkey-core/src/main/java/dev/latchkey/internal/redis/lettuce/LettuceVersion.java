package dev.latchkey.internal.redis.lettuce;

import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulRedisConnection;

/** Refuses an old Lettuce, such as Spring Boot 2's, before anything uses what it lacks. */
final class LettuceVersion {
    private LettuceVersion() {}

    /** The missing method would otherwise be noticed on an I/O thread, and the caller would wait for ever. */
    static void requireSupported() {
        try {
            var unused = StatefulRedisConnection.class.getMethod("addListener", RedisConnectionStateListener.class);
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException(
                    "The Lettuce on the class path is too old: Latchkey needs 6.6 or later."
                            + " In Spring Boot 2, set the build property lettuce.version to 6.6.0.RELEASE.",
                    e);
        }
    }
}
