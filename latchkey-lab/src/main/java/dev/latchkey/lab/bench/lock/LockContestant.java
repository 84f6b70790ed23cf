package dev.latchkey.lab.bench.lock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.lock.LockClient.Mutex;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.lab.redisson.RedissonSetup;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.redisson.api.RedissonClient;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The locks that are compared. */
enum LockContestant {
    LATCHKEY,
    /** Latchkey's {@code lock()} where the workload asks for a fixed lease: it shows what fixing the lease costs. */
    RENEWED,
    REDISSON,
    /** As most of its users run it. */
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
        Mutex inJvm = Mutex.of(new ReentrantLock(true));
        return () -> switch (this) {
            case LATCHKEY -> LockClient.latchkey(Latchkey.connect(url));
            case RENEWED -> LockClient.latchkey(Latchkey.connect(url)).alwaysRenewed();
            case REDISSON -> LockClient.redisson(RedissonSetup.tuned(url));
            case REDISSON_DEFAULT -> LockClient.redisson(RedissonSetup.at(url));
            case REDISSON_FAIR -> LockClient.redisson(RedissonSetup.tuned(url), RedissonClient::getFairLock);
            case SPRING_SPIN -> LockClient.spring(url, RedisLockType.SPIN_LOCK, retry);
            case SPRING_PUBSUB -> LockClient.spring(url, RedisLockType.PUB_SUB_LOCK, retry);
            case SETNX -> LockClient.setNx(url, retry);
            case JVM_LOCK -> new LockClient(name -> inJvm, () -> {});
        };
    }

    /** Returns a source of clients that share one read-write lock and one semaphore. */
    Supplier<SharedClient> sharedClients(String url) {
        SharedClient inJvm = SharedClient.inJvm();
        return () -> switch (this) {
            case LATCHKEY -> SharedClient.latchkey(Latchkey.connect(url));
            case REDISSON -> SharedClient.redisson(RedissonSetup.tuned(url));
            case REDISSON_DEFAULT -> SharedClient.redisson(RedissonSetup.at(url));
            case JVM_LOCK -> inJvm;
            case RENEWED, REDISSON_FAIR, SPRING_SPIN, SPRING_PUBSUB, SETNX ->
                throw new IllegalStateException(this + " has no read-write lock and no semaphore");
        };
    }

    /** Returns the name used in flags and reports. */
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
