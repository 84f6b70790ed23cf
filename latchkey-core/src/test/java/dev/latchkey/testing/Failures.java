package dev.latchkey.testing;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** Looks inside exceptions. */
public final class Failures {
    private Failures() {}

    /** What the future fails with; the test fails if it succeeds or takes too long. */
    public static Throwable of(Future<?> future) {
        Throwable thrown = catchThrowable(() -> future.get(LockFixture.PATIENCE.toSeconds(), SECONDS));
        assertThat(thrown).isInstanceOf(ExecutionException.class);
        return thrown.getCause();
    }

    /** The exception with all its causes and suppressed exceptions. */
    public static List<Throwable> chainOf(Throwable failure) {
        List<Throwable> chain = new ArrayList<>(List.of(failure));
        Stream.concat(Stream.ofNullable(failure.getCause()), Stream.of(failure.getSuppressed()))
                .forEach(inner -> chain.addAll(chainOf(inner)));
        return chain;
    }
}
