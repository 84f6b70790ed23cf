package dev.latchkey.lab.bench.lock;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.lab.redisson.RedissonSetup;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Locks;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/**
 * One instance of a lock library, with its own connections, in the shape that the benchmarks call.
 *
 * @param usual gives one thread its handle on the lock of a name, taken in the library's usual way
 * @param fixedLease the same, with a lease that is not renewed
 */
public record LockClient(Function<String, Mutex> usual, Function<String, Mutex> fixedLease, Runnable shutdown) {
    /** Every contestant's lease, whether it is renewed or not. */
    static final Duration LEASE = Duration.ofSeconds(30);

    private static final String UNLOCK_SCRIPT = "dev/latchkey/lab/race/strategy/unlock.lua";

    /** The two calls that are measured. */
    public record Mutex(Runnable lock, Runnable unlock) {
        static Mutex of(Lock lock) {
            return new Mutex(lock::lock, lock::unlock);
        }

        public void runLocked(Runnable work) {
            lock.run();
            try {
                work.run();
            } finally {
                unlock.run();
            }
        }
    }

    /** Creates the client of a library that has only one way to take a lock. */
    LockClient(Function<String, Mutex> locks, Runnable shutdown) {
        this(locks, locks, shutdown);
    }

    LockClient alwaysRenewed() {
        return new LockClient(usual, shutdown);
    }

    public static LockClient latchkey(Locks latchkey) {
        Function<String, Mutex> fixedLease = name -> {
            DistributedLock lock = latchkey.lock(name);
            return new Mutex(() -> lock.lock(LEASE.toSeconds(), SECONDS), lock::unlock);
        };
        return new LockClient(name -> Mutex.of(latchkey.lock(name)), fixedLease, latchkey::close);
    }

    /** Redisson's plain lock. */
    public static LockClient redisson(Config config) {
        return redisson(config, RedissonClient::getLock);
    }

    static LockClient redisson(Config config, BiFunction<RedissonClient, String, RLock> kind) {
        RedissonClient redisson = Redisson.create(config);
        Function<String, Mutex> fixedLease = name -> {
            RLock lock = kind.apply(redisson, name);
            return new Mutex(() -> lock.lock(LEASE.toSeconds(), SECONDS), lock::unlock);
        };
        return new LockClient(name -> Mutex.of(kind.apply(redisson, name)), fixedLease, redisson::shutdown);
    }

    /** Redisson's Redlock, which needs a client for each server. */
    public static LockClient redissonRedlock(List<String> urls) {
        List<RedissonClient> clients =
                urls.stream().map(RedissonSetup::tuned).map(Redisson::create).toList();
        return new LockClient(
                name -> Mutex.of(RedissonSetup.redLock(clients, name)),
                () -> clients.forEach(RedissonClient::shutdown));
    }

    /** Spring Integration's lock on one shared Lettuce connection, without the cost of renewal. */
    static LockClient spring(String url, RedisLockType type, Duration retry) {
        var connections = new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(url));
        connections.start();
        RedisLockRegistry registry = new RedisLockRegistry(connections, "spring", LEASE);
        registry.setRedisLockType(type);
        registry.setIdleBetweenTries(retry);
        return new LockClient(name -> Mutex.of(registry.obtain(name)), () -> {
            registry.destroy();
            connections.destroy();
        });
    }

    /** The least that a Redis lock can do: {@code SET NX PX} until it succeeds, then compare and delete in a script. */
    static LockClient setNx(String url, Duration retry) {
        RedisClient client = RedisClient.create(url);
        RedisCommands<String, String> redis = client.connect().sync();
        String unlockDigest = redis.scriptLoad(
                RedisScript.of(new ClassPathResource(UNLOCK_SCRIPT)).getScriptAsString());
        Function<String, Mutex> locks = name -> {
            String owner = UUID.randomUUID().toString();
            String[] keys = {name};
            Runnable lock = () -> {
                while (redis.set(name, owner, SetArgs.Builder.nx().px(LEASE)) == null) {
                    LockSupport.parkNanos(retry.toNanos());
                }
            };
            return new Mutex(lock, () -> redis.evalsha(unlockDigest, ScriptOutputType.INTEGER, keys, owner));
        };
        return new LockClient(locks, client::shutdown);
    }
}
