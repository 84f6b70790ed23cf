package dev.latchkey.localredis;

import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Runs jobs on threads that do not keep the JVM alive. Idle threads are used again: on a busy machine, starting three for
 * each connection lets a proxy fall behind clients that dial again and again, until every dial times out.
 */
final class DaemonThreads {
    private static final String IDLE = "local-redis-idle";
    private static final Executor THREADS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, IDLE);
        thread.setDaemon(true);
        return thread;
    });

    private DaemonThreads() {}

    /** The thread has this name for as long as the job runs. */
    static void start(String name, Runnable job) {
        THREADS.execute(() -> {
            Thread.currentThread().setName(name);
            job.run();
            Thread.currentThread().setName(IDLE);
        });
    }
}
