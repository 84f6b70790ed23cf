package dev.latchkey.lab.bench.stock;

import java.util.concurrent.locks.Lock;
import org.redisson.api.RedissonClient;

/** The usual recipe: Redisson's lock around GET and SET. */
final class RedissonTill implements Till {
    private final StockKey stock;
    private final RedissonClient redisson;
    private final Lock lock;

    RedissonTill(RedissonClient redisson, String url, long units) {
        stock = new StockKey(url, units);
        this.redisson = redisson;
        lock = redisson.getLock("lock:" + stock.name);
    }

    @Override
    public boolean buy() {
        lock.lock();
        try {
            long left = stock.left();
            if (left > 0) {
                stock.set(left - 1);
            }
            return left > 0;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public long sold() {
        return stock.sold();
    }

    @Override
    public void close() {
        redisson.shutdown();
        stock.close();
    }
}
