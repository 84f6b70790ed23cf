package dev.latchkey.stock;

import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.testing.SingleServer;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.parallel.Execution;

@Execution(CONCURRENT)
class SingleServerStockTest extends StockContract {
    @Override
    protected Topology startTopology() {
        return SingleServer.start();
    }
}
