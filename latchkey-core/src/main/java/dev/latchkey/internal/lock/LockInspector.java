package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.lock.interop.BareKeys;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.deployment.KeyScan;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.lock.HeldLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Finds the held locks under a client's key prefix, whoever holds them, through {@code describe-lock.lua}. It returns a holder
 * only once that has {@linkplain HolderRemover#awaitSettled settled}, so that forcing it out cannot hit a later lease.
 */
public final class LockInspector {
    private static final LockScript DESCRIBE = LockScript.beside(LockInspector.class, "describe-lock.lua");
    private static final int MAX_LIMIT = 1_000_000;

    private final Redis redis;
    private final LockNames names;
    private final KeyLayout layout;
    private final HolderRemover remover;

    LockInspector(Redis redis, LockNames names, KeyLayout layout, HolderRemover remover) {
        this.redis = redis;
        this.names = names;
        this.layout = layout;
        this.remover = remover;
    }

    /** Returns one lock, if it is held. */
    public Optional<HeldLock> find(String name) {
        Optional<HeldLock> found = read(name, redis.main().await(describe(names.checked(name))));
        if (found.isPresent()) {
            remover.awaitSettled();
        }
        return found;
    }

    /** Scans each primary in turn until it has found this many. */
    public List<HeldLock> list(int limit) {
        Require.between("The limit", limit, 1, MAX_LIMIT);
        Map<String, HeldLock> found = new TreeMap<>();
        for (int slot : redis.slotOfEachPrimary()) {
            KeyScan scan = KeyScan.start(redis.main(), slot, names.prefix());
            while (found.size() < limit && scan.hasNext()) {
                describeAll(namesOfLocks(scan.next()), found);
            }
            if (found.size() >= limit) {
                break;
            }
        }
        if (!found.isEmpty()) {
            remover.awaitSettled();
        }
        return found.values().stream().limit(limit).toList();
    }

    private List<String> namesOfLocks(List<String> keys) {
        String prefix = names.prefix();
        return (prefix.isEmpty() ? locksAmongOtherData(keys) : keys.stream())
                .filter(key -> key.length() > prefix.length() && !key.startsWith(Keys.NAMESPACE))
                .map(key -> key.substring(prefix.length()))
                .toList();
    }

    /** Without a prefix, a key is known to be a lock only if a client waits for it, or by its content. */
    private Stream<String> locksAmongOtherData(List<String> keys) {
        return Stream.concat(
                keys.stream().flatMap(key -> LockKeys.lockOfQueue(key).stream()),
                BareKeys.locksAmong(keys, redis.main()).stream());
    }

    private void describeAll(List<String> locks, Map<String, HeldLock> found) {
        List<Reply> replies =
                redis.main().awaitAll(locks.stream().map(this::describe).toList());
        for (int i = 0; i < locks.size(); i++) {
            read(locks.get(i), replies.get(i)).ifPresent(lock -> found.put(lock.name(), lock));
        }
    }

    private Call describe(String name) {
        LockKeys keys = names.keys(name);
        return DESCRIBE.newCall(layout, keys.slot())
                .key(keys.lock())
                .key(keys.queue())
                .key(keys.deadlines());
    }

    private Optional<HeldLock> read(String name, Reply reply) {
        return SeenHolder.read(reply).map(holder -> {
            long millisLeft = reply.nextLong();
            List<String> waiters = new ArrayList<>();
            while (reply.hasNext()) {
                waiters.add(OwnerIds.describe(reply.nextText()));
            }
            Optional<Duration> timeLeft =
                    millisLeft < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(millisLeft));
            return new Sighting(remover, name, holder, timeLeft, List.copyOf(waiters));
        });
    }

    private record Sighting(
            HolderRemover remover, String name, SeenHolder seen, Optional<Duration> timeLeft, List<String> waiters)
            implements HeldLock {
        @Override
        public String holder() {
            return OwnerIds.describe(seen.owner());
        }

        @Override
        public boolean forceUnlock() {
            return remover.remove(name, seen);
        }

        @Override
        public boolean forceUnlockEvenIfRenewed() {
            return remover.removeEvenIfRenewed(name, seen);
        }

        @Override
        public String toString() {
            return "Lock '" + name + "', held by " + holder();
        }
    }
}
