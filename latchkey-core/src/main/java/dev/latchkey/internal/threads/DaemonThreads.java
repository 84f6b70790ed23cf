package dev.latchkey.internal.threads;

/** Makes the library's threads, none of which keeps the JVM alive. */
public final class DaemonThreads {
    private DaemonThreads() {}

    /** Returns a thread that has not been started. */
    public static Thread create(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }
}
