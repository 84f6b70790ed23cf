package dev.latchkey.testing;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** A piece of a test that runs on a thread of its own. */
public final class Background<T> {
    /** Work without a result. */
    public interface Job {
        void run() throws Exception;
    }

    private final FutureTask<T> outcome;
    private final Thread thread;

    private Background(Callable<T> work) {
        outcome = new FutureTask<>(work);
        thread = new Thread(outcome, "test-background");
        thread.setDaemon(true);
        thread.start();
    }

    public static <T> Background<T> call(Callable<T> work) {
        return new Background<>(work);
    }

    public static Background<Void> run(Job job) {
        return call(() -> {
            job.run();
            return null;
        });
    }

    /** Runs the job on several threads at once, and fails if any of them does. */
    public static void runOnThreads(int threads, Job job) throws Exception {
        for (Background<Void> each :
                Stream.generate(() -> run(job)).limit(threads).toList()) {
            each.outcome.get();
        }
    }

    public T result() throws Exception {
        return outcome.get(LockFixture.PATIENCE.toSeconds(), SECONDS);
    }

    /** What the work threw; the test fails if it returned. */
    public Throwable failure() {
        return Failures.of(outcome);
    }

    public boolean isDone() {
        return outcome.isDone();
    }

    public void interrupt() {
        thread.interrupt();
    }

    public Background<T> awaitBlocked() {
        LockFixture.eventually(
                () -> assertThat(thread.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
        return this;
    }
}
