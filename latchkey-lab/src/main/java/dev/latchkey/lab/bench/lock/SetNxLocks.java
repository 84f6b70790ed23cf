package dev.latchkey.lab.bench.lock;

import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The least that a Redis lock can do: {@code SET NX PX} until it succeeds, then compare and delete in a script. */
final class SetNxLocks implements LockClient {
    private static final String UNLOCK_SCRIPT = "dev/latchkey/lab/race/strategy/unlock.lua";

    private final RedisClient client;
    private final RedisCommands<String, String> redis;
    private final String releaseDigest;
    private final Duration retry;

    SetNxLocks(String url, Duration retry) {
        this.client = RedisClient.create(url);
        this.redis = client.connect().sync();
        this.releaseDigest = redis.scriptLoad(
                RedisScript.of(new ClassPathResource(UNLOCK_SCRIPT)).getScriptAsString());
        this.retry = retry;
    }

    @Override
    public Mutex mutex(String name) {
        String owner = UUID.randomUUID().toString();
        String[] keys = {name};
        return new Mutex(
                () -> acquire(name, owner), () -> redis.evalsha(releaseDigest, ScriptOutputType.INTEGER, keys, owner));
    }

    private void acquire(String name, String owner) {
        while (redis.set(name, owner, SetArgs.Builder.nx().px(LEASE)) == null) {
            LockSupport.parkNanos(retry.toNanos());
        }
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
