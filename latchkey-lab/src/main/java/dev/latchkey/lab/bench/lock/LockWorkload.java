package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.cli.Labels;

/** The patterns of use that locks are compared on. */
public enum LockWorkload {
    HOT(4, 16, "4 clients of 16 threads, one name, GET and SET inside"),
    HOT_FIXED(4, 16, "as `hot`, with a fixed lease of 30 s"),
    EMPTY(4, 16, "4 clients of 16 threads, one name, nothing inside"),
    ALONE(1, 1, "one thread, nothing inside"),
    OWN(4, 16, "4 clients of 16 threads, a name for each thread, nothing inside"),
    SPREAD(8, 1, "8 clients of one thread, one name, GET and SET inside"),
    READ_HEAVY(4, 16, "4 clients of 16 threads, one read-write lock, nine reads (GET) to one write (GET and SET)"),
    SEMAPHORE(4, 16, "4 clients of 16 threads, one semaphore of " + SharedClient.PERMITS + " permits, GET inside"),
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

    boolean canStarve() {
        return this != OWN && this != ALONE;
    }

    boolean countsInRedis() {
        return this != EMPTY && this != ALONE && this != OWN;
    }

    boolean fixesLease() {
        return this == HOT_FIXED;
    }

    boolean hasSeveralHolders() {
        return this == READ_HEAVY || this == SEMAPHORE;
    }

    boolean admits(LockContestant contestant) {
        return switch (contestant) {
            case LATCHKEY, REDISSON, REDISSON_DEFAULT -> true;
            case RENEWED -> fixesLease();
            case REDISSON_FAIR, SPRING_SPIN, SPRING_PUBSUB, SETNX -> !hasSeveralHolders();
            case JVM_LOCK -> this == HOT || this == HOT_DISTANT || hasSeveralHolders();
        };
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
