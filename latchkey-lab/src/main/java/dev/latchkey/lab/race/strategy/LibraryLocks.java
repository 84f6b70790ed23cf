package dev.latchkey.lab.race.strategy;

import dev.latchkey.lab.redisson.RedissonSetup;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.redisson.api.RLock;

/** The strategies that put a library's lock, or none, around a plain GET and SET. Nothing fences the stock. */
public final class LibraryLocks {
    private LibraryLocks() {}

    /** No guard at all. Two orders read the same stock, and both sell that unit. */
    public static Strategy none(Inventory inventory) {
        return order -> inventory.sellOneThen(() -> {}, order);
    }

    /** A lock in memory, like {@code synchronized}. It is right on one server; every further server has its own. */
    public static Strategy jvmLock(Inventory inventory) {
        return under(new ReentrantLock(), inventory);
    }

    /** Redisson with a lease given. That turns its watchdog off, so the key expires under a slow holder. */
    public static Strategy redissonFixed(Inventory inventory) {
        RLock lock = inventory.locks().redisson().getLock(inventory.product().lockKey());
        return order -> {
            lock.lock(inventory.locks().lease().toMillis(), TimeUnit.MILLISECONDS);
            inventory.sellOneThen(lock::unlock, order);
        };
    }

    /** Redisson with its watchdog, which freezes with the holder. */
    public static Strategy redissonWatchdog(Inventory inventory) {
        return under(inventory.locks().redisson().getLock(inventory.product().lockKey()), inventory);
    }

    /** Redisson's lock on a majority of independent servers, with a client and a watchdog for each. */
    public static Strategy redissonRedlock(Inventory inventory) {
        String key = inventory.product().lockKey();
        return under(RedissonSetup.redLock(inventory.locks().redissonOfEachServer(), key), inventory);
    }

    /** Latchkey's renewed lock. A frozen holder learns of its loss, but only after it has written. */
    public static Strategy latchkeyLock(Inventory inventory) {
        return under(inventory.locks().latchkey().lock(inventory.product().name()), inventory);
    }

    /** Latchkey's lock, granted only once the replica has it. */
    public static Strategy latchkeyReplicas(Inventory inventory) {
        String name = inventory.product().name();
        return under(inventory.locks().latchkeyWithOneReplica().lock(name), inventory);
    }

    /** Latchkey's lock on a majority of independent servers. */
    public static Strategy latchkeyRedlock(Inventory inventory) {
        return under(inventory.locks().quorum().lock(inventory.product().name()), inventory);
    }

    private static Strategy under(Lock lock, Inventory inventory) {
        return order -> {
            lock.lock();
            inventory.sellOneThen(lock::unlock, order);
        };
    }
}
