package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.lease.ClientContext;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.lease.ThreadHolds;
import dev.latchkey.internal.lock.interop.ForeignHolderMemory;
import dev.latchkey.internal.lock.multi.MultiLockHandle;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.waiting.DriverTable;
import dev.latchkey.lock.Candidacy;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.DistributedReadWriteLock;
import dev.latchkey.lock.DistributedSemaphore;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import dev.latchkey.lock.MultiLock;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.function.Consumer;

/** One client's locks. It puts the parts together, makes the handles, and passes the store's news to the drivers. */
public final class LockClient implements Locks {
    private static final int MAX_LOCKS_TOGETHER = 1_000;

    private final LockSettings settings;
    private final LeaseTerms renewedTerms;
    private final LockNames names;
    private final DriverTable<LockDriver> drivers;
    private final ForeignHolderMemory foreignHolders = new ForeignHolderMemory();
    private final ThreadHolds threadHolds = new ThreadHolds();
    private final LockStore store;
    private final HolderRemover remover;

    /** Creates the locks of a client. The caller closes what it passes in, after closing this. */
    public LockClient(LockSettings settings, Scheduler scheduler, Callbacks callbacks, LockStore.Factory stores) {
        ClientContext context = ClientContext.create(settings.leases(), settings.listener(), scheduler, callbacks);
        this.settings = settings;
        this.renewedTerms = settings.leases().renewedTerms();
        this.names = new LockNames(settings.keyPrefix());
        this.drivers = new DriverTable<>(context, this::newDriver);
        this.store = stores.open(context.owners().clientId(), new DriverNotifier(drivers));
        this.remover = new HolderRemover(store, drivers);
    }

    /** Creates locks that are kept on the primary of their slot. */
    public static LockClient onPrimary(Redis redis, LockSettings settings, Scheduler scheduler, Callbacks callbacks) {
        return new LockClient(
                settings,
                scheduler,
                callbacks,
                (clientId, listener) -> new PrimaryStore(redis, settings, scheduler, clientId, listener));
    }

    @Override
    public DistributedLock lock(String name) {
        return handle(name, names.lockKey(name), renewedTerms);
    }

    /** Returns a handle on a read-write lock. A quorum has none. */
    public DistributedReadWriteLock readWriteLock(String name) {
        return new ReadWriteLockHandle(handle(name, names.lockKey(name), renewedTerms));
    }

    /** Returns a handle on a semaphore. A quorum has none. */
    public DistributedSemaphore semaphore(String name, int permits) {
        Mode mode = Mode.permit(SemaphoreHandle.checked(permits), permits);
        return new SemaphoreHandle(handle(name, names.semaphoreKey(name), renewedTerms.withMode(mode)));
    }

    @Override
    public Candidacy elect(String name, Consumer<Lease> onElected) {
        Objects.requireNonNull(onElected, "The callback is null.");
        return Candidate.start(handle(name, names.lockKey(name), renewedTerms.withMode(Mode.LEADER)), onElected);
    }

    @Override
    public MultiLock lockAll(Collection<String> all) {
        Objects.requireNonNull(all, "The names are null.");
        Require.between("The number of locks taken together", all.size(), 1, MAX_LOCKS_TOGETHER);
        all.forEach(names::lockKey);
        return new MultiLockHandle(
                drivers,
                threadHolds,
                names.prefix(),
                all.stream().distinct().sorted().toList(),
                renewedTerms);
    }

    private LockHandle handle(String name, String key, LeaseTerms terms) {
        return new LockHandle(drivers, threadHolds, remover, name, key, terms);
    }

    /** Returns an inspector for the Redis that these locks are kept on. */
    public LockInspector inspector(Redis redis) {
        return new LockInspector(redis, names, settings.layout(), remover);
    }

    /** Starts the detached leases on the Redis that these locks are kept on. The caller closes them before this. */
    public DetachedLeases startDetachedLeases(Redis redis) {
        return new DetachedLeases(redis, settings, store, drivers.context().callbacks());
    }

    @Override
    public boolean awaitLeases(Duration maxWait) throws InterruptedException {
        return drivers.awaitLeases(maxWait);
    }

    @Override
    public void close() {
        drivers.close(settings.shutdownWait());
        store.awaitReleases();
    }

    private LockDriver newDriver(String key) {
        return new LockDriver(names.nameOf(key), key, store, drivers, foreignHolders);
    }

    /** Takes news of a key to its driver. News of a lock that is not in use here is dropped. */
    private record DriverNotifier(DriverTable<LockDriver> drivers) implements LockStore.Listener {
        @Override
        public void freed(String key) {
            tell(key, LockDriver::woken);
        }

        /** The message may be about an earlier holder. So each open lease only checks its hold, as after a change of server. */
        @Override
        public void forced(String key) {
            tell(key, LockDriver::serverChanged);
        }

        @Override
        public void serverChanged() {
            drivers.serverChanged();
        }

        private void tell(String key, Consumer<LockDriver> news) {
            LockDriver driver = drivers.find(key);
            if (driver != null) {
                news.accept(driver);
            }
        }
    }
}
