package dev.latchkey.server.cli;

import dev.latchkey.Latchkey;
import dev.latchkey.server.local.DataOption;
import java.time.Duration;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say which Redis a command works on, as a mixin. */
public final class RedisOptions {
    /** Longer than the library's default, since a command starts in a cold JVM and no customer is waiting for it. */
    public static final Duration TIMEOUT = Duration.ofSeconds(10);

    @Option(
            names = "--redis",
            paramLabel = "URL",
            description = "The Redis to use. Default: LATCHKEY_REDIS_URL, or else that of the local service.")
    private Optional<String> redis = Optional.empty();

    @Mixin
    private DataOption data = new DataOption();

    /** Returns the URL. It never guesses a port, where another program's Redis might answer. */
    public String url() {
        return named().orElseGet(() -> data.folder().redisUrl());
    }

    /** Returns whether the Redis is that of the local service. */
    public boolean isLocal() {
        return named().isEmpty();
    }

    /** Returns the flag for the local service's folder. */
    public DataOption data() {
        return data;
    }

    /** Starts to set up a client. */
    public Latchkey.Builder builder() {
        return Latchkey.builder(url()).timeout(TIMEOUT);
    }

    private Optional<String> named() {
        return redis.or(() -> DataOption.variable("LATCHKEY_REDIS_URL"));
    }
}
