package dev.latchkey.lab.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;

/** One thread of a server, which waits for a lock and holds it until it is told to finish. */
final class Request {
    private final CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();
    private final FutureTask<Boolean> task;
    private final Thread thread;
    private volatile boolean entered;

    Request(Server server, String name) {
        Runnable work = () -> {
            entered = true;
            mayFinish.join();
        };
        task = new FutureTask<>(() -> server.whileHolding(name, work), true);
        thread = Waiting.start(task);
    }

    boolean hasEntered() throws Exception {
        if (task.isDone()) {
            task.get();
        }
        return entered;
    }

    Request awaitEntry() {
        Waiting.until("the request has the lock", this::hasEntered);
        return this;
    }

    /** Whether a class with this in its name has put the thread to sleep, rather than one that awaits a reply. */
    boolean isAsleepIn(String className) {
        return thread.getState() == Thread.State.TIMED_WAITING
                && Arrays.stream(thread.getStackTrace())
                        .filter(frame -> frame.getModuleName() == null)
                        .limit(1)
                        .anyMatch(frame -> frame.getClassName().contains(className));
    }

    void finish() throws Exception {
        mayFinish.complete(true);
        task.get(Waiting.PATIENCE.toSeconds(), SECONDS);
    }
}
