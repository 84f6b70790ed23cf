package dev.latchkey.internal.lock;

import dev.latchkey.OverloadedException;
import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.redis.IndependentServers;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Redis;
import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.internal.threads.ListenerDispatcher;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.threads.Spinner;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.LockListener;
import dev.latchkey.lock.Locks;
import dev.latchkey.lock.MultiLock;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's locks: the table of those in use, and what they share. */
public final class LockClient implements Locks {
    private static final Logger LOG = LoggerFactory.getLogger(LockClient.class);
    private static final int MAX_LOCKS_IN_USE = 1_000_000;
    private static final int MAX_LOCKS_TOGETHER = 1_000;
    private static final int MAX_SHARED_LOCKS = 1_000;
    private static final int MAX_LOOKS = 3;
    private static final long LEASE_POLL_MILLIS = 5;
    private static final String FORCED = "forced ";

    final LockSettings settings;
    final Scheduler scheduler;
    final Callbacks callbacks;
    final Owners owners = new Owners();
    final ThreadHolds threadHolds = new ThreadHolds();
    final Spinner spinner = new Spinner();
    final ListenerDispatcher<LockListener> audience;
    final LockStore store;

    private final Duration maxLease;
    private final Map<String, LockDriver> inUse = new ConcurrentHashMap<>();
    private final Map<String, Outsiders> shared = new ConcurrentHashMap<>();
    private volatile boolean closed;
    private volatile boolean stoppedWaiting;

    private LockClient(
            LockSettings settings,
            Duration maxLease,
            Scheduler scheduler,
            Callbacks callbacks,
            Function<LockClient, LockStore> store) {
        this.settings = settings;
        this.maxLease = maxLease;
        this.scheduler = scheduler;
        this.callbacks = callbacks;
        this.audience = new ListenerDispatcher<>(settings.listener(), callbacks);
        this.store = store.apply(this);
    }

    /** Creates the locks of a client. The caller closes what it passes in, after closing this. */
    public static LockClient onPrimary(Redis redis, LockSettings settings, Scheduler scheduler, Callbacks callbacks) {
        LockClient locks = new LockClient(
                settings,
                LockSettings.LONGEST,
                scheduler,
                callbacks,
                client -> new PrimaryStore(redis, settings, scheduler, client.owners.clientId, client::hear));
        redis.onServerChange(() -> locks.inUse.values().forEach(LockDriver::serverChanged));
        return locks;
    }

    /** As {@link #onPrimary}, for a quorum. */
    public static LockClient onQuorum(
            IndependentServers servers,
            LockSettings settings,
            Duration maxLease,
            Scheduler scheduler,
            Callbacks callbacks) {
        return new LockClient(
                settings, maxLease, scheduler, callbacks, client -> new QuorumStore(servers, settings, scheduler));
    }

    Terms fixedTerms(Duration lease) {
        Terms terms = Terms.fixed(lease);
        if (lease.compareTo(maxLease) > 0) {
            throw new IllegalArgumentException("A fixed lease of " + Require.spell(lease)
                    + " is longer than this quorum's maximum lease, " + Require.spell(maxLease)
                    + ". Shorten it, or raise maxLease on every client.");
        }
        return terms;
    }

    @Override
    public DistributedLock lock(String name) {
        return new LockHandle(this, checked(name), Terms.renewed(settings.lease()));
    }

    @Override
    public MultiLock lockAll(Collection<String> names) {
        Objects.requireNonNull(names, "The names are null.");
        Require.between("The number of locks taken together", names.size(), 1, MAX_LOCKS_TOGETHER);
        List<String> ordered =
                names.stream().map(this::checked).distinct().sorted().toList();
        return new MultiLockHandle(this, ordered, Terms.renewed(settings.lease()));
    }

    String checked(String name) {
        Require.text("A lock's name", name, 1, LockSettings.MAX_NAME_LENGTH);
        Keys.requireUnreserved(settings.keyPrefix() + name);
        return name;
    }

    LockKeys keys(String name) {
        return LockKeys.of(settings.keyPrefix() + name);
    }

    Attempt start(String name, Waiter waiter) {
        while (true) {
            LockDriver driver = inUse.computeIfAbsent(name, this::newDriver);
            if (driver.enqueue(waiter)) {
                return new Attempt(this, driver, waiter);
            }
        }
    }

    private LockDriver newDriver(String name) {
        if (inUse.size() >= MAX_LOCKS_IN_USE) {
            throw new OverloadedException(
                    "This client already holds or awaits 1,000,000 locks. Check that every lease is closed.");
        }
        return new LockDriver(name, this, Objects.requireNonNullElseGet(shared.remove(name), Outsiders::new));
    }

    /** Keeps what an idle lock has learnt for its next use. Forgetting costs only fairness, until it learns again. */
    void remember(String name, Outsiders outsiders) {
        if (shared.size() >= MAX_SHARED_LOCKS) {
            shared.clear();
        }
        shared.put(name, outsiders);
    }

    void retire(LockDriver driver) {
        inUse.remove(driver.name, driver);
    }

    /** A message is the key of a lock that is free for a waiter here, or says that a holder here has been forced out. */
    private void hear(String message) {
        tell(message, LockDriver::woken);
        if (message.startsWith(FORCED)) {
            tell(message.substring(FORCED.length()), LockDriver::serverChanged);
        }
    }

    private void tell(String key, Consumer<LockDriver> news) {
        if (key.startsWith(settings.keyPrefix())) {
            LockDriver driver = inUse.get(key.substring(settings.keyPrefix().length()));
            if (driver != null) {
                news.accept(driver);
            }
        }
    }

    boolean isLocked(String name) {
        return store.holder(keys(name)).isPresent();
    }

    boolean forceUnlock(String name) {
        Optional<LockStore.Holder> holder = store.holder(keys(name));
        if (holder.isEmpty()) {
            return false;
        }
        awaitSettled();
        return forceThroughRenewals(name, holder.get());
    }

    /**
     * As {@link #forceUnlock(String, LockStore.Holder)}, but follows another program's key for as long as its content stays
     * the same. Each request is tied to a fresh look, so that a stray copy spares later holds. Only for a program that
     * renews between every look and its request does the last one go by the content alone.
     */
    boolean forceThroughRenewals(String name, LockStore.Holder first) {
        LockStore.Holder seen = first;
        for (int looks = 1; !forceUnlock(name, seen); looks++) {
            Optional<LockStore.Holder> again = seen.expiryMillis() >= 0 && !Owners.isLatchkey(seen.owner())
                    ? store.holder(keys(name))
                    : Optional.empty();
            if (again.isEmpty() || !again.get().fingerprint().equals(first.fingerprint())) {
                return false;
            }
            seen = looks < MAX_LOOKS ? again.get() : first.withAnyExpiry();
        }
        return true;
    }

    /** Waits until each holder that has been read so far stands for one hold. An interrupt stays set. */
    void awaitSettled() {
        long endNanos = scheduler.nowNanos() + Grant.SETTLE_NANOS;
        for (long left = Grant.SETTLE_NANOS; left > 0; left = endNanos - scheduler.nowNanos()) {
            LockSupport.parkNanos(left);
        }
    }

    /** The holder must have {@linkplain #awaitSettled settled}. */
    boolean forceUnlock(String name, LockStore.Holder holder) {
        // A holder in this client is told first, so that it never overlaps with the next.
        LockDriver driver = inUse.get(name);
        boolean wasHere = driver != null && driver.forced(holder.owner());
        return store.force(keys(name), holder) || wasHere;
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns whether the wait at shutdown is over. The leases that are left then end without freeing their keys. */
    boolean hasStoppedWaiting() {
        return stoppedWaiting;
    }

    @Override
    public boolean awaitLeases(Duration maxWait) throws InterruptedException {
        long endNanos = scheduler.nowNanos() + Waits.nanos(maxWait);
        List<Hold> open = inUse.values().stream()
                .flatMap(driver -> driver.holdOfAnotherThread().stream())
                .toList();
        if (!open.isEmpty() && scheduler.nowNanos() < endNanos) {
            LOG.info("Waiting for {} open leases to be closed.", open.size());
        }
        for (Hold hold : open) {
            while (hold.status == Hold.Status.OPEN && !hold.waiter.orphaned.getAsBoolean()) {
                if (scheduler.nowNanos() >= endNanos) {
                    return false;
                }
                Thread.sleep(LEASE_POLL_MILLIS);
            }
        }
        return true;
    }

    private void awaitLeasesUninterruptibly(long endNanos) {
        try {
            var unused = awaitLeases(Duration.ofNanos(endNanos - scheduler.nowNanos()));
        } catch (InterruptedException e) {
            awaitLeasesUninterruptibly(endNanos);
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        closed = true;
        inUse.values().forEach(LockDriver::shutDown);
        awaitLeasesUninterruptibly(
                scheduler.nowNanos() + settings.shutdownWait().toNanos());
        inUse.values().forEach(LockDriver::shutDown); // Frees the holds of threads that have died meanwhile.
        stoppedWaiting = true;
        inUse.values().forEach(LockDriver::stopWaitingForHolder);
        store.awaitReleases();
    }
}
