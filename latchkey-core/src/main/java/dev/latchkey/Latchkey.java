package dev.latchkey;

import dev.latchkey.internal.input.Require;
import dev.latchkey.internal.lock.DetachedLeases;
import dev.latchkey.internal.lock.LockClient;
import dev.latchkey.internal.lock.LockOptions;
import dev.latchkey.internal.lock.LockSettings;
import dev.latchkey.internal.lock.fence.RedisFencedValue;
import dev.latchkey.internal.redis.deployment.Redis;
import dev.latchkey.internal.redis.deployment.Safeguards;
import dev.latchkey.internal.redis.lettuce.LettuceEndpoints;
import dev.latchkey.internal.redis.lettuce.RedisUrl;
import dev.latchkey.internal.redis.topology.Endpoints;
import dev.latchkey.internal.stock.StockClient;
import dev.latchkey.internal.threads.Callbacks;
import dev.latchkey.internal.threads.TimerThread;
import dev.latchkey.lock.Candidacy;
import dev.latchkey.lock.DetachedLease;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.DistributedReadWriteLock;
import dev.latchkey.lock.DistributedSemaphore;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.HeldLock;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LockListener;
import dev.latchkey.lock.Locks;
import dev.latchkey.lock.MultiLock;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.stock.StockListener;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A client of one Redis: a single server, a Sentinel group or a cluster. It is safe for many threads, and follows
 * reconnects, failover and resharding by itself. Make one per application and close it
 * at shutdown.
 *
 * <pre>{@code
 * try (Latchkey latchkey = Latchkey.connect("redis://localhost:6379");
 *         Lease lease = latchkey.lock("product:42").acquire(Duration.ofSeconds(5))) {
 *     latchkey.fencedValue("stock").set(lease, "99");
 * }
 * }</pre>
 */
public final class Latchkey implements Locks {
    private static final int MAX_ADDRESSES = 1_000;

    private final TimerThread scheduler = new TimerThread();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Callbacks callbacks;
    private final Redis redis;
    private final LockClient locks;
    private final DetachedLeases detachedLeases;
    private final StockClient stock;

    private Latchkey(Builder options, boolean lazily) {
        LockSettings settings = options.lockOptions.forPrimary();
        Duration timeout = settings.leases().timeout();
        Safeguards safeguards = new Safeguards(options.replicas, options.allowEviction);
        try {
            redis = lazily
                    ? Redis.connectLazily(options.endpoints.get(), scheduler, timeout, safeguards)
                    : Redis.connect(options.endpoints.get(), scheduler, timeout, safeguards);
        } catch (RuntimeException e) {
            scheduler.close();
            throw e;
        }
        callbacks = new Callbacks(scheduler, options.callbackExecutor);
        locks = LockClient.onPrimary(redis, settings, scheduler, callbacks);
        detachedLeases = locks.startDetachedLeases(redis);
        stock = new StockClient(redis, scheduler, callbacks, options.stockListener);
    }

    /** Connects with the default options. See {@link #builder(String)} and {@link Builder#connect()}. */
    public static Latchkey connect(String url) {
        return builder(url).connect();
    }

    /**
     * Starts to set up a client.
     *
     * @param url {@code redis://[[user]:password@]host[:port][/database]}, or {@code rediss://} for TLS. For a cluster,
     *     that of any node. For Sentinel, {@code redis-sentinel://[:password@]host:port,host:port[/database]#group}
     * @throws IllegalArgumentException if the URL is malformed
     */
    public static Builder builder(String url) {
        return new Builder(LettuceEndpoints.at(url));
    }

    /**
     * Starts to set up a client that opens its connections through yours, with its address, TLS options and threads.
     * Closing Latchkey closes those connections and leaves your client running.
     *
     * @param client a Lettuce client that was created with the URL of a single server. For Sentinel or a cluster, prefer
     *     the methods below: Lettuce does not reveal a client's address, so Latchkey cannot watch for failover here
     */
    public static Builder builder(RedisClient client) {
        return new Builder(LettuceEndpoints.through(Objects.requireNonNull(client, "The Lettuce client is null.")));
    }

    /**
     * Starts to set up a client for the single server, Sentinel group or cluster node at this address. It has connections of
     * its own, on your client's resources and with its options, such as TLS, the protocol and re-authentication.
     */
    public static Builder builder(RedisClient client, RedisURI address) {
        return builder(client, List.of(Objects.requireNonNull(address, "The address is null.")));
    }

    /** As {@link #builder(RedisClient, RedisURI)}, for 1 to 1,000 nodes of one cluster. The first to answer names the rest. */
    public static Builder builder(RedisClient client, List<RedisURI> addresses) {
        Require.between("The number of addresses", addresses.size(), 1, MAX_ADDRESSES);
        return new Builder(
                LettuceEndpoints.through(Objects.requireNonNull(client, "The Lettuce client is null."), addresses));
    }

    /** As {@link #builder(RedisClient, RedisURI)}, for a cluster. */
    public static Builder builder(RedisClusterClient client) {
        return new Builder(LettuceEndpoints.through(Objects.requireNonNull(client, "The Lettuce client is null.")));
    }

    /**
     * Starts to set up a client with threads of its own, so that code which blocks your event loops cannot hold up
     * renewals, and your Lettuce client may be shut down first.
     *
     * @param addresses a single server, a Sentinel group, or 1 to 1,000 nodes of one cluster
     * @param options such as TLS, the protocol and re-authentication
     * @param network resources whose address resolvers and Netty customizer to use, or null for Lettuce's defaults
     */
    public static Builder builder(List<RedisURI> addresses, ClientOptions options, @Nullable ClientResources network) {
        Require.between("The number of addresses", addresses.size(), 1, MAX_ADDRESSES);
        return new Builder(
                LettuceEndpoints.at(addresses, Objects.requireNonNull(options, "The options are null."), network));
    }

    /**
     * Reads a URL as {@link #builder(String)} does. Unlike {@code RedisURI.create}, it finds the port after a host name
     * with an underscore, and never quotes the URL, which may hold a password.
     *
     * @throws IllegalArgumentException if the URL is malformed
     */
    public static RedisURI parseUrl(String url) {
        return RedisUrl.parse(url);
    }

    @Override
    public DistributedLock lock(String name) {
        return locks.lock(name);
    }

    @Override
    public MultiLock lockAll(Collection<String> names) {
        return locks.lockAll(names);
    }

    /**
     * Returns a handle on a lease of {@link #lock} of this name that any client can acquire, renew and release by its id.
     *
     * @param leaseId 16 to 256 characters that nobody else would make up or guess, such as a random UUID. Redis gets only a
     *     digest of it
     */
    public DetachedLease detachedLease(String name, String leaseId) {
        return detachedLeases.lease(name, leaseId);
    }

    /**
     * Returns a handle on the read-write lock of this name, without calling Redis. Its write lock is {@link #lock} of the
     * same name.
     *
     * @param name any text of 1 to 1,024 characters
     */
    public DistributedReadWriteLock readWriteLock(String name) {
        return locks.readWriteLock(name);
    }

    /**
     * Returns a handle on the semaphore of this name, without calling Redis. It needs no setting up, and has nothing to do
     * with a lock of the same name.
     *
     * @param name any text of 1 to 1,024 characters
     * @param permits from 1 to 1,000,000, and the same in all clients
     */
    public DistributedSemaphore semaphore(String name, int permits) {
        return locks.semaphore(name, permits);
    }

    @Override
    public Candidacy elect(String name, Consumer<Lease> onElected) {
        return locks.elect(name, onElected);
    }

    /**
     * Lists the held locks and semaphores under this client's key prefix, whoever holds them, sorted by name. It walks the keys of every
     * primary with {@code SCAN}, so it blocks nobody, takes time in proportion to all keys, and is no snapshot.
     *
     * <p>With an empty prefix, a key that neither Latchkey nor Redisson wrote cannot be told from other data, and is
     * listed only while a client waits for it.
     *
     * @param limit from 1 to 1,000,000. If more are held, the result is any that many
     */
    public List<HeldLock> heldLocks(int limit) {
        return locks.inspector(redis).list(limit);
    }

    /** Returns who holds this lock and who waits for it, or nothing if it is free. */
    public Optional<HeldLock> heldLock(String name) {
        return locks.inspector(redis).find(name);
    }

    /** As {@link #heldLock}, for a semaphore. It is empty if no permit is held. */
    public Optional<HeldLock> heldSemaphore(String name) {
        return locks.inspector(redis).findSemaphore(name);
    }

    /**
     * Returns a handle on the string at exactly this key, without calling Redis.
     *
     * @param key any text of 1 to 1,024 characters; the key prefix of locks is not added
     */
    public FencedValue fencedValue(String key) {
        return new RedisFencedValue(redis.main(), key);
    }

    /**
     * Creates a sale, or returns it if it exists with these rules. This is an operator's call. Do not make it at start-up
     * with a load, where it could refill a sale that Redis has lost. If a client or a ledger has noticed such a loss, the
     * new sale is suspended from the start.
     *
     * @param name any text of 1 to 256 characters
     * @throws dev.latchkey.stock.SaleConflictException if the sale exists with other rules
     */
    public Sale createSale(String name, SaleRules rules) {
        return stock.create(name, rules);
    }

    /**
     * Checks that every primary answers and takes writes, as a health check would.
     *
     * @throws LatchkeyException naming the cause, if one does not
     */
    public void ping() {
        redis.ping();
    }

    /**
     * Returns the present address of each primary, with this client's credentials, database and TLS settings, for tools that
     * examine the servers. It is empty for {@link #builder(RedisClient)}, whose address Lettuce does not reveal.
     */
    public List<RedisURI> primaries() {
        return LettuceEndpoints.urisOf(redis.primaries());
    }

    /** Returns which protections this client is working without, for a health check. It does not call Redis. */
    public Protection protection() {
        return new Protection(redis.unreplicated(), redis.missingProtections());
    }

    /**
     * Returns the reason for each sale that is suspended, sorted by name. Of over 50 sales, it checks those that are new or
     * have changed, and the rest in turn.
     */
    public Map<String, String> suspendedSales() {
        return stock.suspendedSales();
    }

    /**
     * Returns the names of the sales that this client has seen in the last 29 days, and that Redis no longer has although they
     * were not purged, sorted. Only a {@linkplain dev.latchkey.sql.LedgerWatch#lost ledger} knows of a loss before that.
     */
    public List<String> lostSales() {
        return stock.lostSales();
    }

    /** Returns a handle on a sale, without calling Redis. Its calls throw if the sale does not exist. */
    public Sale sale(String name) {
        return stock.sale(name);
    }

    /**
     * Runs a block that starts several {@code …Async} order calls, and sends them together when it ends, or after 10 ms.
     * Otherwise the first ones would leave alone. It is no transaction: each call has its own outcome.
     */
    public void batch(Runnable calls) {
        stock.batch(calls);
    }

    /** Returns the names of all sales, sorted. */
    public List<String> sales() {
        return stock.sales();
    }

    @Override
    public boolean awaitLeases(Duration maxWait) throws InterruptedException {
        return locks.awaitLeases(maxWait);
    }

    /**
     * Stops the consumers of events, waits for open leases as {@link Locks#close()} says, lets order calls in flight end, and
     * then disconnects.
     */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            stock.stopConsumers();
            detachedLeases.close();
            locks.close();
            stock.close();
            redis.close();
            callbacks.close();
            scheduler.close();
        }
    }

    /** The options of a client. Each is checked as it is set. Not safe for several threads. */
    public static final class Builder {
        private static final int MAX_REPLICAS = 64;

        private final Supplier<Endpoints> endpoints;
        private final LockOptions lockOptions = new LockOptions();
        private OptionalInt replicas = OptionalInt.empty();
        private boolean allowEviction;
        private Optional<StockListener> stockListener = Optional.empty();
        private Optional<Executor> callbackExecutor = Optional.empty();

        private Builder(Supplier<Endpoints> endpoints) {
            this.endpoints = endpoints;
        }

        /**
         * Sets the length of a renewed lease, which is how long a dead holder can block the others.
         *
         * @param lease from 100 ms to 30 days; 30 s by default
         */
        public Builder lease(Duration lease) {
            lockOptions.lease(lease);
            return this;
        }

        /**
         * Sets what goes before a lock's name to make its key. All clients of a lock must agree on it. To share locks
         * with Spring Integration's {@code RedisLockRegistry}, give its key and a colon.
         *
         * @param keyPrefix up to 1,024 characters, or empty; {@code lock:} by default
         */
        public Builder keyPrefix(String keyPrefix) {
            lockOptions.keyPrefix(keyPrefix);
            return this;
        }

        /**
         * Ends any lease as a loss once it has been held this long, so that a holder that hangs cannot block the others
         * for ever. By default there is no limit, and a hold of ten leases logs a warning.
         *
         * @param maxHold from 10 ms to 3,650 days
         */
        public Builder maxHold(Duration maxHold) {
            lockOptions.maxHold(maxHold);
            return this;
        }

        /**
         * Sets how long one call to Redis may take, including reconnecting and sending it again.
         *
         * @param timeout from 10 ms to 1 hour; 3 s by default
         */
        public Builder timeout(Duration timeout) {
            lockOptions.timeout(timeout);
            return this;
        }

        /**
         * Makes grants, renewals, fenced values and stock writes count only once this many replicas have them. While fewer
         * are attached, these calls fail. By default they wait for whichever replicas answer, and if none does, go on
         * after a short pause.
         *
         * @param replicas from 0, which never waits, to 64
         */
        public Builder replicas(int replicas) {
            this.replicas = OptionalInt.of((int) Require.between("replicas", replicas, 0, MAX_REPLICAS));
            return this;
        }

        /**
         * Stores locks as Redisson's {@code getLock} does, so that both exclude each other while a fleet moves over. The key
         * is then the bare name, unless a key prefix is set. Off by default.
         */
        public Builder redissonCompatible(boolean compatible) {
            lockOptions.redissonCompatible(compatible);
            return this;
        }

        /**
         * Sets whether to take locks and create sales on a server that has a {@code maxmemory} and an {@code allkeys-*}
         * policy, and so may drop any key. By default that is refused.
         */
        public Builder allowEviction(boolean allow) {
            allowEviction = allow;
            return this;
        }

        /**
         * Sets for how long {@link Latchkey#close()} waits for leases that other threads still hold.
         *
         * @param wait from zero to 1 day; 30 s by default
         */
        public Builder shutdownWait(Duration wait) {
            lockOptions.shutdownWait(wait);
            return this;
        }

        /**
         * Sets the executor that runs callbacks and completes futures, in place of the client's own callback threads. It is
         * never called from an I/O or timer thread, so it may block or run tasks in its caller. A task that it rejects, or
         * has not started within 2 s, runs on the client's own callback threads instead. The client never shuts it down.
         */
        public Builder callbackExecutor(Executor executor) {
            callbackExecutor = Optional.of(Objects.requireNonNull(executor, "The executor is null."));
            return this;
        }

        /** Sets the listener that hears of waits, holds and losses. */
        public Builder lockListener(LockListener listener) {
            lockOptions.lockListener(listener);
            return this;
        }

        /** Sets the listener that hears of order calls. */
        public Builder stockListener(StockListener listener) {
            stockListener = Optional.of(Objects.requireNonNull(listener, "The listener is null."));
            return this;
        }

        /**
         * Connects to Redis.
         *
         * @throws RedisUnavailableException if Redis cannot be reached
         * @throws LatchkeyException if it refuses the password, the user, the database number or TLS, is older than 6.2, or
         *     denies the {@code WAIT} that {@link #replicas} needs
         */
        public Latchkey connect() {
            return new Latchkey(this, false);
        }

        /**
         * Returns at once, even while Redis is down, and keeps trying to connect in the background. Until that has worked, a
         * call waits for the timeout and then throws what {@link #connect()} would have thrown.
         */
        public Latchkey connectLazily() {
            return new Latchkey(this, true);
        }
    }
}
