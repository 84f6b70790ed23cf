package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.KeyScan;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Redis;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.lock.HeldLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Finds the held locks under a client's key prefix, whoever holds them. It returns a sighting only once that has
 * {@linkplain Grant#SETTLE_NANOS settled}, so that no hold which begins afterwards can be taken for it.
 */
public final class Census {
    private static final int MAX_LIMIT = 1_000_000;

    private final Redis redis;
    private final LockClient client;

    /** Looks with the client's prefix and layout. */
    public Census(Redis redis, LockClient client) {
        this.redis = redis;
        this.client = client;
    }

    /** Returns one lock, if it is held. */
    public Optional<HeldLock> find(String name) {
        Optional<HeldLock> found = read(name, redis.main().await(describe(client.checked(name))));
        if (found.isPresent()) {
            client.awaitSettled();
        }
        return found;
    }

    /** Scans each primary in turn until it has found this many. */
    public List<HeldLock> list(int limit) {
        Require.between("The limit", limit, 1, MAX_LIMIT);
        Map<String, HeldLock> found = new TreeMap<>();
        for (int slot : redis.slotOfEachPrimary()) {
            KeyScan scan = KeyScan.start(redis.main(), slot, client.settings.keyPrefix());
            while (found.size() < limit && scan.hasNext()) {
                describeAll(namesOfLocks(scan.next()), found);
            }
            if (found.size() >= limit) {
                break;
            }
        }
        if (!found.isEmpty()) {
            client.awaitSettled();
        }
        return found.values().stream().limit(limit).toList();
    }

    /** Removes a holder that was found here a moment ago, even if it is another program that has renewed its key since. */
    public static boolean forceThroughRenewals(HeldLock found) {
        return found.forceUnlockEvenIfRenewed();
    }

    private List<String> namesOfLocks(List<String> keys) {
        String prefix = client.settings.keyPrefix();
        return (prefix.isEmpty() ? BareKeys.locksAmong(keys, redis.main()) : keys)
                .stream()
                        .filter(key -> key.length() > prefix.length() && !key.startsWith(Keys.NAMESPACE))
                        .map(key -> key.substring(prefix.length()))
                        .toList();
    }

    private void describeAll(List<String> names, Map<String, HeldLock> found) {
        List<Reply> replies =
                redis.main().awaitAll(names.stream().map(this::describe).toList());
        for (int i = 0; i < names.size(); i++) {
            read(names.get(i), replies.get(i)).ifPresent(lock -> found.put(lock.name(), lock));
        }
    }

    private Call describe(String name) {
        LockKeys keys = client.keys(name);
        return new Call(client.settings.layout().describe, keys.slot())
                .withBackup()
                .key(keys.lock())
                .key(keys.queue())
                .key(keys.deadlines());
    }

    private Optional<HeldLock> read(String name, Reply reply) {
        return LockCalls.readHolder(reply).map(holder -> {
            long millisLeft = reply.nextLong();
            List<String> waiters = new ArrayList<>();
            while (reply.hasNext()) {
                waiters.add(Owners.describe(reply.nextText()));
            }
            Optional<Duration> timeLeft =
                    millisLeft < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(millisLeft));
            return new Sighting(client, name, holder, timeLeft, List.copyOf(waiters));
        });
    }

    private record Sighting(
            LockClient client, String name, LockStore.Holder seen, Optional<Duration> timeLeft, List<String> waiters)
            implements HeldLock {
        @Override
        public String holder() {
            return Owners.describe(seen.owner());
        }

        @Override
        public boolean forceUnlock() {
            return client.forceUnlock(name, seen);
        }

        @Override
        public boolean forceUnlockEvenIfRenewed() {
            return client.forceThroughRenewals(name, seen);
        }

        @Override
        public String toString() {
            return "Lock '" + name + "', held by " + holder();
        }
    }
}
