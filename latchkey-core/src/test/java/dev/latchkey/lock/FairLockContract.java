package dev.latchkey.lock;

import dev.latchkey.testing.Kind;
import org.junit.jupiter.api.Nested;

/** The whole contract, with what a queue in Redis adds: an order between clients, read locks and semaphores. */
public abstract class FairLockContract extends LockContract {
    @Nested
    class Queueing extends QueueingContract {
        Queueing() {
            super(startTopology());
        }
    }

    @Nested
    class Detached extends DetachedLeaseContract {
        Detached() {
            super(startTopology());
        }
    }

    @Nested
    class ReadWrite extends ReadWriteContract {
        ReadWrite() {
            super(startTopology());
        }
    }

    @Nested
    class Downgrade extends DowngradeContract {
        Downgrade() {
            super(startTopology());
        }
    }

    @Nested
    class Semaphore extends SemaphoreContract {
        Semaphore() {
            super(startTopology());
        }
    }

    @Nested
    class ReadersLeases extends SharedLeaseContract {
        ReadersLeases() {
            super(startTopology(), Kind.READER);
        }
    }

    @Nested
    class PermitsLeases extends SharedLeaseContract {
        PermitsLeases() {
            super(startTopology(), Kind.PERMIT);
        }
    }
}
