package dev.latchkey.lab.bench.failover;

import dev.latchkey.lab.bench.TunedRedisson;
import dev.latchkey.lab.bench.lock.LockClient;
import dev.latchkey.lab.redisson.RedissonSetup;
import java.util.List;
import org.redisson.api.RedissonClient;

/** Redisson's Redlock, which needs a client for each server. */
final class RedLocks implements LockClient {
    private final List<RedissonClient> clients;

    RedLocks(List<String> urls) {
        clients = urls.stream().map(TunedRedisson::connect).toList();
    }

    @Override
    public Mutex mutex(String name) {
        return Mutex.of(RedissonSetup.redLock(clients, name));
    }

    @Override
    public void close() {
        clients.forEach(RedissonClient::shutdown);
    }
}
