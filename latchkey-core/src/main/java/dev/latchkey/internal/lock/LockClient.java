package dev.latchkey.internal.lock;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.lease.ClientContext;
import dev.latchkey.internal.lock.interop.ForeignHolderMemory;
import dev.latchkey.internal.lock.multi.MultiLockHandle;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.internal.threads.Scheduler;
import dev.latchkey.internal.waiting.DriverTable;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Locks;
import dev.latchkey.lock.MultiLock;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** One client's locks. It puts the parts together, makes the handles, and passes the store's news to the drivers. */
public final class LockClient implements Locks {
    private static final int MAX_LOCKS_TOGETHER = 1_000;

    private final LockSettings settings;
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
        this.names = new LockNames(settings.keyPrefix());
        this.drivers = new DriverTable<>(context, this::newDriver);
        this.store = stores.open(context.owners().clientId(), new DriverNotifier(names, drivers));
        this.remover = new HolderRemover(names, store, drivers);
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
        return new LockHandle(
                drivers,
                threadHolds,
                remover,
                names.checked(name),
                settings.leases().renewedTerms());
    }

    @Override
    public MultiLock lockAll(Collection<String> all) {
        Objects.requireNonNull(all, "The names are null.");
        Require.between("The number of locks taken together", all.size(), 1, MAX_LOCKS_TOGETHER);
        List<String> ordered =
                all.stream().map(names::checked).distinct().sorted().toList();
        return new MultiLockHandle(drivers, ordered, settings.leases().renewedTerms());
    }

    /** Returns an inspector for the Redis that these locks are kept on. */
    public LockInspector inspector(Redis redis) {
        return new LockInspector(redis, names, settings.layout(), remover);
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

    private LockDriver newDriver(String name) {
        return new LockDriver(name, names.keys(name), store, drivers, foreignHolders);
    }

    /** Takes news of a key to its driver. News of a lock that is not in use here is dropped. */
    private record DriverNotifier(LockNames names, DriverTable<LockDriver> drivers) implements LockStore.Listener {
        @Override
        public void freed(String key) {
            tell(key, LockDriver::woken);
        }

        /** The message may be about an earlier holder. So the open lease only checks its key, as after a change of server. */
        @Override
        public void forced(String key) {
            tell(key, LockDriver::serverChanged);
        }

        @Override
        public void serverChanged() {
            drivers.serverChanged();
        }

        private void tell(String key, Consumer<LockDriver> news) {
            String name = names.nameOf(key);
            LockDriver driver = name == null ? null : drivers.find(name);
            if (driver != null) {
                news.accept(driver);
            }
        }
    }
}
