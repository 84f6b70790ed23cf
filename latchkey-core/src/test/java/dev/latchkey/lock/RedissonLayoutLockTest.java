package dev.latchkey.lock;

import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.testing.RedissonLayout;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;

@Tag("full")
@Execution(CONCURRENT)
class RedissonLayoutLockTest extends FairLockContract {
    @Override
    protected Topology startTopology() {
        return RedissonLayout.start();
    }
}
