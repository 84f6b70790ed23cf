package dev.latchkey.failover;

import dev.latchkey.stock.StockContract;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.Tag;

@Tag("full")
class SentinelStockTest extends StockContract implements Pooled {
    @Override
    protected Topology startTopology() {
        return Pool.sentinels();
    }
}
