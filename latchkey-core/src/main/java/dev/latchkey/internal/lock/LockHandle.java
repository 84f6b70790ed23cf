package dev.latchkey.internal.lock;

import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import org.jspecify.annotations.Nullable;

/** Maps the many ways of asking for a lock onto one {@link Attempt}. It has no state of its own. */
record LockHandle(LockClient client, String name, Terms terms) implements DistributedLock {
    /** Redisson's way to ask for a renewed lease. */
    private static final long USUAL_LEASE = -1;

    @Override
    public Lease acquire(Duration wait) throws InterruptedException {
        Waits.checkInterrupt();
        return forLease(wait).awaitEnd().lease();
    }

    @Override
    public Optional<Lease> tryAcquire() {
        return forLease(Duration.ZERO).awaitEndUninterruptibly().leaseIfAny().map(Lease.class::cast);
    }

    @Override
    public Optional<Lease> tryAcquire(Duration wait) throws InterruptedException {
        Waits.checkInterrupt();
        return forLease(wait).awaitEnd().leaseIfAny().map(Lease.class::cast);
    }

    @Override
    public CompletableFuture<Lease> acquireAsync(Duration wait) {
        return Pursuit.toFuture(forLease(wait, null));
    }

    @Override
    public DistributedLock withFixedLease(Duration lease) {
        return new LockHandle(client, name, client.fixedTerms(lease));
    }

    @Override
    public void lock() {
        var unused = holdUninterruptibly(Waits.FOREVER_NANOS);
    }

    @Override
    public void lock(long lease, TimeUnit unit) {
        withLease(lease, unit).lock();
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        var unused = tryLock(Waits.FOREVER_NANOS, TimeUnit.NANOSECONDS);
    }

    @Override
    public boolean tryLock() {
        return holdUninterruptibly(0);
    }

    @Override
    public boolean tryLock(long wait, TimeUnit unit) throws InterruptedException {
        Waits.checkInterrupt();
        return client.threadHolds.reenter(name)
                || client.threadHolds.enter(
                        name, forThread(unit.toNanos(wait)).awaitEnd().leaseIfAny());
    }

    @Override
    public boolean tryLock(long wait, long lease, TimeUnit unit) throws InterruptedException {
        return withLease(lease, unit).tryLock(wait, unit);
    }

    @Override
    public void unlock() {
        client.threadHolds.exit(name);
    }

    @Override
    public boolean isLocked() {
        return client.isLocked(name);
    }

    @Override
    public boolean isHeldByCurrentThread() {
        return getHoldCount() > 0;
    }

    @Override
    public int getHoldCount() {
        return client.threadHolds.count(name);
    }

    @Override
    public Optional<Lease> currentLease() {
        return client.threadHolds.lease(name).map(Lease.class::cast);
    }

    @Override
    public boolean forceUnlock() {
        return client.forceUnlock(name);
    }

    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException("A distributed lock has no conditions.");
    }

    @Override
    public String toString() {
        return "Lock '" + name + "'";
    }

    private boolean holdUninterruptibly(long waitNanos) {
        return client.threadHolds.reenter(name)
                || client.threadHolds.enter(
                        name, forThread(waitNanos).awaitEndUninterruptibly().leaseIfAny());
    }

    private DistributedLock withLease(long lease, TimeUnit unit) {
        return lease == USUAL_LEASE ? this : withFixedLease(Duration.ofNanos(unit.toNanos(lease)));
    }

    private Attempt forLease(Duration wait) {
        return forLease(wait, Thread.currentThread());
    }

    private Attempt forLease(Duration wait, @Nullable Thread taker) {
        return client.start(
                name,
                new Waiter(terms, Waits.nanos(wait), Thread.currentThread().getName(), taker, () -> false));
    }

    private Attempt forThread(long waitNanos) {
        Thread thread = Thread.currentThread();
        return client.start(
                name, new Waiter(terms, Waits.clamp(waitNanos), thread.getName(), thread, () -> !thread.isAlive()));
    }
}
