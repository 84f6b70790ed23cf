package dev.latchkey.lab.race.strategy;

import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.UUID;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The lock that most tutorials end with: an owner id in the key, and a script that compares and deletes in one step. */
final class TextbookLock {
    private static final String JVM_ID = UUID.randomUUID().toString();
    private static final String UNLOCK = RedisScript.of(new ClassPathResource("unlock.lua", TextbookLock.class))
            .getScriptAsString();
    private static final String EXTEND = RedisScript.of(new ClassPathResource("extend.lua", TextbookLock.class))
            .getScriptAsString();

    private final RedisCommands<String, String> redis;
    private final String key;
    private final String owner = JVM_ID + "-" + Thread.currentThread().getId();

    /** Creates a lock for the calling thread. */
    TextbookLock(String name, RedisCommands<String, String> redis) {
        this.redis = redis;
        this.key = Product.LOCK_PREFIX + name;
    }

    boolean tryLock(long timeoutSeconds) {
        return redis.set(key, owner, SetArgs.Builder.nx().ex(timeoutSeconds)) != null;
    }

    void unLock() {
        redis.eval(UNLOCK, ScriptOutputType.INTEGER, new String[] {key}, owner);
    }

    void extend(long timeoutSeconds) {
        redis.eval(EXTEND, ScriptOutputType.INTEGER, new String[] {key}, owner, Long.toString(timeoutSeconds));
    }
}
