package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.lock.DetachedLease;
import org.jspecify.annotations.Nullable;

/** One client's part in detached leases. It makes the handles, and passes Redis's news to the waits and the keeper. */
public final class DetachedLeases {
    /** Two callers that make up the same id would both hold the lock, so an id must have room to be random. */
    private static final int MIN_ID_LENGTH = 16;

    private static final int MAX_ID_LENGTH = 256;

    private final Redis redis;
    private final LockSettings settings;
    private final LockNames names;
    private final Callbacks callbacks;
    private final DetachedWaits waits;
    private final DetachedKeeper keeper;

    /** Opened on first use, since most clients have no such lease. */
    private volatile @Nullable Subscriber subscriber;

    private boolean closed;

    DetachedLeases(Redis redis, LockSettings settings, LockStore store, Callbacks callbacks) {
        this.redis = redis;
        this.settings = settings;
        this.names = new LockNames(settings.keyPrefix());
        this.callbacks = callbacks;
        this.waits = new DetachedWaits(redis.main(), store, this::isListening);
        this.keeper = new DetachedKeeper(
                store, redis.main().scheduler(), settings.leases().lease().dividedBy(3));
        redis.onServerChange(keeper::serverChanged);
    }

    /** Returns a handle on the lease of this id. */
    public DetachedLease lease(String name, String leaseId) {
        String key = names.lockKey(name);
        Require.text("A lease's id, such as a random UUID,", leaseId, MIN_ID_LENGTH, MAX_ID_LENGTH);
        listen();
        return new DetachedLeaseHandle(
                name, DetachedCalls.of(settings, key, leaseId), redis.main(), callbacks, waits, keeper);
    }

    private synchronized void listen() {
        if (subscriber == null && !closed) {
            subscriber = redis.subscribe(DetachedCalls.CHANNEL, this::hear);
        }
    }

    private boolean isListening() {
        Subscriber opened = subscriber;
        return opened != null && opened.isListening();
    }

    /** A key may itself start as one of the other messages does, so each is passed on as a key too. */
    private void hear(String message) {
        waits.freed(message);
        if (message.startsWith(DetachedCalls.RELEASED_MESSAGE)) {
            keeper.released(message.substring(DetachedCalls.RELEASED_MESSAGE.length()));
        } else if (message.startsWith(ForceUnlockCall.FORCED_MESSAGE)) {
            keeper.forced(message.substring(ForceUnlockCall.FORCED_MESSAGE.length()));
        }
    }

    /** Fails the waits, and any later ones. Leases that have been granted go on. */
    public void close() {
        synchronized (this) {
            closed = true;
        }
        waits.close();
    }
}
