package dev.latchkey.failover;

import dev.latchkey.lock.LockContract;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.Tag;

@Tag("full")
class QuorumLockTest extends LockContract implements Pooled {
    @Override
    protected Topology startTopology() {
        return Pool.quorum();
    }
}
