package dev.latchkey.failover;

import dev.latchkey.lock.FairLockContract;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.Tag;

@Tag("full")
class SentinelLockTest extends FairLockContract implements Pooled {
    @Override
    protected Topology startTopology() {
        return Pool.sentinels();
    }
}
