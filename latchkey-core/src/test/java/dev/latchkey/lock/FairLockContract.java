package dev.latchkey.lock;

import org.junit.jupiter.api.Nested;

/** The whole contract, with the order of waiting between clients that a queue in Redis adds. */
public abstract class FairLockContract extends LockContract {
    @Nested
    class Queueing extends QueueingContract {
        Queueing() {
            super(startTopology());
        }
    }
}
