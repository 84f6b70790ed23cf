package dev.latchkey.internal.redis.connection;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Searches an exception and its causes, since drivers and futures wrap what really went wrong. */
public final class Causes {
    private Causes() {}

    /** Returns the exception, and then each cause. */
    public static Stream<Throwable> of(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause);
    }

    /** Returns the outermost of this type. */
    public static <T extends Throwable> Optional<T> find(Throwable error, Class<T> type) {
        return of(error).filter(type::isInstance).map(type::cast).findFirst();
    }

    /** Returns whether one of this type has a message that starts so. */
    public static boolean anySays(Throwable error, Class<? extends Throwable> type, String start) {
        return of(error)
                .filter(type::isInstance)
                .anyMatch(cause -> Objects.toString(cause.getMessage()).startsWith(start));
    }
}
