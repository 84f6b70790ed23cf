package dev.latchkey.lab.bench.lock;

import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** Redisson's plain or fair lock. */
public final class RedissonLocks implements LockClient {
    private final RedissonClient redisson;
    private final BiFunction<RedissonClient, String, RLock> kind;

    public RedissonLocks(RedissonClient redisson, BiFunction<RedissonClient, String, RLock> kind) {
        this.redisson = redisson;
        this.kind = kind;
    }

    @Override
    public Mutex mutex(String name) {
        return Mutex.of(kind.apply(redisson, name));
    }

    @Override
    public Mutex fixedLeaseMutex(String name) {
        RLock lock = kind.apply(redisson, name);
        return new Mutex(() -> lock.lock(LEASE.toSeconds(), TimeUnit.SECONDS), lock::unlock);
    }

    @Override
    public void close() {
        redisson.shutdown();
    }
}
