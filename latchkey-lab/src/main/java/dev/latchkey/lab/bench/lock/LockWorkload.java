package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.cli.Labels;

/** The patterns of use that locks are compared on. */
public enum LockWorkload {
    HOT(4, 16, "4 clients of 16 threads, one name, GET and SET inside"),
    EMPTY(4, 16, "4 clients of 16 threads, one name, nothing inside"),
    ALONE(1, 1, "one thread, nothing inside"),
    OWN(4, 16, "4 clients of 16 threads, a name for each thread, nothing inside"),
    SPREAD(8, 1, "8 clients of one thread, one name, GET and SET inside"),
    HOT_FIXED(4, 16, "as `hot`, with a fixed lease of 30 s"),
    HOT_DISTANT(4, 16, "as `hot`, with 1 ms added to each round trip"),
    HOT_JVMS(4, 16, "as `hot`, with each client in a JVM of its own");

    final int clients;
    final int threadsPerClient;
    public final String description;

    LockWorkload(int clients, int threadsPerClient, String description) {
        this.clients = clients;
        this.threadsPerClient = threadsPerClient;
        this.description = description;
    }

    boolean sharesOneName() {
        return this != OWN;
    }

    boolean countsInRedis() {
        return this != EMPTY && this != ALONE && this != OWN;
    }

    boolean fixesLease() {
        return this == HOT_FIXED;
    }

    boolean admits(LockContestant contestant) {
        return contestant != LockContestant.JVM_LOCK || this == HOT || this == HOT_DISTANT;
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
