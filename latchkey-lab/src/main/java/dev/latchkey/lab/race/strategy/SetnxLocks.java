package dev.latchkey.lab.race.strategy;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The hand-written {@code SET NX} locks, in the order in which tutorials improve them. Each method is a strategy. */
public final class SetnxLocks {
    private static final String UNLOCK = script("unlock.lua");
    private static final String EXTEND = script("extend.lua");
    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor();

    private final Inventory inventory;
    private final RedisCommands<String, String> redis;
    private final String key;
    private final Duration lease;

    public SetnxLocks(Inventory inventory) {
        this.inventory = inventory;
        redis = inventory.locks().redis();
        key = inventory.product().lockKey();
        lease = inventory.locks().lease();
    }

    /** No expiry. Nobody ever overlaps the holder, and if the holder dies nobody ever follows it. */
    public void noExpiry(Order order) {
        if (redis.set(key, UUID.randomUUID().toString(), SetArgs.Builder.nx()) != null) {
            inventory.sellOneThen(() -> redis.del(key), order);
        }
    }

    /** An expiry, and {@code DEL}. A holder that outlasts its key overlaps the next one, and frees its lock too. */
    public void del(Order order) {
        if (tryLock(UUID.randomUUID().toString())) {
            inventory.sellOneThen(() -> redis.del(key), order);
        }
    }

    /** The release checks the owner. The key can still change hands between the check and the delete. */
    public void checkDel(Order order) {
        String owner = UUID.randomUUID().toString();
        if (!tryLock(owner)) {
            return;
        }
        try {
            inventory.sellOne(order);
        } finally {
            boolean ours = owner.equals(redis.get(key));
            order.note(Step.Kind.RELEASING);
            if (ours) {
                redis.del(key);
            }
        }
    }

    /** A script checks and deletes in one step. A slow holder still works on after its key has expired. */
    public void lua(Order order) {
        String owner = UUID.randomUUID().toString();
        if (tryLock(owner)) {
            inventory.sellOneThen(() -> eval(UNLOCK, owner), order);
        }
    }

    /** A timer extends the key while the work lasts. A frozen process runs no timer. */
    public void timer(Order order) {
        String owner = UUID.randomUUID().toString();
        if (!tryLock(owner)) {
            return;
        }
        Runnable extend = () -> eval(EXTEND, owner, Long.toString(lease.toSeconds()));
        long periodMillis = lease.toMillis() / 3;
        Future<?> renewal = TIMER.scheduleAtFixedRate(extend, periodMillis, periodMillis, MILLISECONDS);
        try {
            inventory.sellOne(order);
        } finally {
            renewal.cancel(false);
            order.note(Step.Kind.RELEASING);
            eval(UNLOCK, owner);
        }
    }

    private boolean tryLock(String owner) {
        return redis.set(key, owner, SetArgs.Builder.nx().ex(lease)) != null;
    }

    private void eval(String script, String... arguments) {
        redis.eval(script, ScriptOutputType.INTEGER, new String[] {key}, arguments);
    }

    private static String script(String file) {
        return RedisScript.of(new ClassPathResource(file, SetnxLocks.class)).getScriptAsString();
    }
}
