package dev.latchkey.lock;

import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.testing.SingleServer;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class SingleServerLockTest extends FairLockContract {
    @Override
    protected Topology startTopology() {
        return SingleServer.start();
    }
}
