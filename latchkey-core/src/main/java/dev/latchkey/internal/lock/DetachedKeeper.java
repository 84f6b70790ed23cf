package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.lease.Reclaim;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stands in for the holders of detached leases, who cannot notice a restart or a failover. It remembers each lease for as long
 * as this client has promised it, and has its key put back if Redis loses it. It never extends one beyond that.
 *
 * <p>A lease that has ended early must be forgotten, or it would come back. Messages say so, and since they may be lost, each
 * lease is also checked now and then. All state changes on the timer's thread.
 */
final class DetachedKeeper {
    private final LockStore store;
    private final Scheduler scheduler;
    private final long checkNanos;
    private final Map<String, Kept> byDigest = new ConcurrentHashMap<>();

    /** When any lease was last heard to have ended, or a server to have changed. */
    private long newsNanos = Long.MIN_VALUE;

    DetachedKeeper(LockStore store, Scheduler scheduler, Duration betweenChecks) {
        this.store = store;
        this.scheduler = scheduler;
        this.checkNanos = betweenChecks.toNanos();
    }

    int size() {
        return byDigest.size();
    }

    boolean keeps(String digest) {
        return byDigest.containsKey(digest);
    }

    /** A caller is about to be told of this grant or renewal. */
    void keep(DetachedCalls lease, DetachedCalls.Granted granted) {
        scheduler.after(0, () -> {
            Kept kept = new Kept(lease, granted);
            Kept former = byDigest.put(lease.digest(), kept);
            if (former != null) {
                former.alarm.cancel();
                // Answers may come out of order.
                kept.endNanos = Math.max(kept.endNanos, former.endNanos);
            }
            // News that overtook the answer may have been about this lease.
            if (granted.sentNanos() <= newsNanos) {
                kept.check();
            }
        });
    }

    void released(String digest) {
        scheduler.after(0, () -> {
            newsNanos = scheduler.nowNanos();
            Kept kept = byDigest.get(digest);
            if (kept != null) {
                kept.forget();
            }
        });
    }

    /** Some holder has been removed from the lock at this key, perhaps an earlier one. */
    void forced(String key) {
        scheduler.after(0, () -> {
            newsNanos = scheduler.nowNanos();
            byDigest.values().stream()
                    .filter(kept -> kept.lease.key().equals(key))
                    .forEach(Kept::check);
        });
    }

    /** Runs on the timer's thread. */
    void serverChanged() {
        newsNanos = scheduler.nowNanos();
        byDigest.values().forEach(Kept::check);
    }

    private final class Kept {
        private final DetachedCalls lease;
        private final String owner;
        private long endNanos;
        private long seenNanos;
        private int checksInFlight;
        private Scheduler.Alarm alarm;

        Kept(DetachedCalls lease, DetachedCalls.Granted granted) {
            this.lease = lease;
            this.owner = granted.owner();
            this.seenNanos = granted.sentNanos();
            this.endNanos = seenNanos + MILLISECONDS.toNanos(granted.millisLeft());
            this.alarm = nextCheck();
        }

        private Scheduler.Alarm nextCheck() {
            return scheduler.after(Math.min(checkNanos, endNanos - scheduler.nowNanos()), () -> {
                alarm = nextCheck();
                check();
            });
        }

        void check() {
            long now = scheduler.nowNanos();
            long millisLeft = NANOSECONDS.toMillis(endNanos - now);
            if (millisLeft <= 0) {
                forget();
                return;
            }
            // It counts as renewed, since a key that has survived may lack its latest renewal.
            Reclaim reclaim = new Reclaim(owner, millisLeft, true, seenNanos);
            checksInFlight++;
            store.reclaim(lease.keys(), reclaim, result -> scheduler.after(0, () -> checked(result, now)));
        }

        private void checked(Renewal result, long sentNanos) {
            checksInFlight--;
            if (!equals(byDigest.get(lease.digest()))) {
                return;
            }
            switch (result) {
                case RENEWED -> seenNanos = Math.max(seenNanos, sentNanos);
                case UNKNOWN -> {
                    if (checksInFlight == 0) {
                        check();
                    }
                }
                case LOST, FORGOTTEN -> forget();
            }
        }

        void forget() {
            alarm.cancel();
            byDigest.remove(lease.digest(), this);
        }
    }
}
