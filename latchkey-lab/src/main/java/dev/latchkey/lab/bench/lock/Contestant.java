package dev.latchkey.lab.bench.lock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.TunedRedisson;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.lab.redisson.RedissonSetup;
import java.time.Duration;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The locks that are compared. */
enum Contestant {
    LATCHKEY,
    REDISSON,
    /** As most of its users run it. No target is set against it. */
    REDISSON_DEFAULT,
    REDISSON_FAIR,
    SPRING_SPIN,
    SPRING_PUBSUB,
    SETNX,
    /** Not a distributed lock: it shows what the work inside allows when taking turns needs no network. */
    JVM_LOCK;

    /**
     * Returns a source of clients that exclude each other.
     *
     * @param retry how long a lock that polls sleeps between attempts
     */
    Supplier<LockClient> clients(String url, Duration retry) {
        return switch (this) {
            case LATCHKEY -> () -> new LatchkeyLocks(Latchkey.connect(url));
            case REDISSON -> () -> new RedissonLocks(TunedRedisson.connect(url), RedissonClient::getLock);
            case REDISSON_DEFAULT ->
                () -> new RedissonLocks(Redisson.create(RedissonSetup.at(url)), RedissonClient::getLock);
            case REDISSON_FAIR -> () -> new RedissonLocks(TunedRedisson.connect(url), RedissonClient::getFairLock);
            case SPRING_SPIN -> () -> new SpringLocks(url, RedisLockType.SPIN_LOCK, retry);
            case SPRING_PUBSUB -> () -> new SpringLocks(url, RedisLockType.PUB_SUB_LOCK, retry);
            case SETNX -> () -> new SetNxLocks(url, retry);
            case JVM_LOCK -> sharing(new ReentrantLock(true));
        };
    }

    private static Supplier<LockClient> sharing(Lock lock) {
        return () -> name -> LockClient.Mutex.of(lock);
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
