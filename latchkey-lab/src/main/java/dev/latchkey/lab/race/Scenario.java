package dev.latchkey.lab.race;

import dev.latchkey.lab.cli.Labels;
import java.time.Duration;

/** What goes wrong during a sale. {@code Nemesis} causes each fault. */
enum Scenario {
    CALM(1, "Nothing fails. Two orders arrive at the same moment, then the crowd."),
    SLOW(1, "A holder stalls between its read and its write, for longer than the lease. Its process runs on."),
    FROZEN(1, "A holder's whole process is stopped between its read and its write, for longer than the lease."),
    LATE_UNLOCK(2, "A holder's whole process is stopped just before it frees the lock, for longer than the lease."),
    KILLED(3, "A holder's process is killed between its read and its write."),
    FAILOVER(2, "Replication is cut, a holder takes the lock, the lock's primary is killed and its replica promoted.");

    /** The lease of every lock, unless its server is to fail. It is the least that {@code SET NX EX} can ask for. */
    static final Duration LEASE = Duration.ofSeconds(1);

    /** Outlasts a failover, so that a second holder is the work of the promotion and not of an expiry. */
    private static final Duration FAILOVER_LEASE = Duration.ofSeconds(30);

    private final int leastStock;
    private final String description;

    Scenario(int leastStock, String description) {
        this.leastStock = leastStock;
        this.description = description;
    }

    /** Returns the least stock that leaves a unit to fight over when the fault comes. */
    int leastStock() {
        return leastStock;
    }

    Duration lease() {
        return this == FAILOVER ? FAILOVER_LEASE : LEASE;
    }

    String description() {
        return description;
    }

    @Override
    public String toString() {
        return Labels.of(this);
    }
}
