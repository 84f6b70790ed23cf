package dev.latchkey.localredis;

/** Starts threads that do not keep the JVM alive. */
final class Daemons {
    private Daemons() {}

    static Thread start(String name, Runnable job) {
        Thread thread = new Thread(job, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
