package dev.latchkey.internal.lock;

import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.waiting.Acquisition;
import dev.latchkey.internal.waiting.DriverTable;
import dev.latchkey.internal.waiting.SingleAcquisition;
import dev.latchkey.internal.waiting.Waiter;
import dev.latchkey.internal.waiting.Waits;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Lease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import org.jspecify.annotations.Nullable;

/** The lock that a user gets. It maps the many ways of asking onto one {@link Acquisition}, and has no state of its own. */
record LockHandle(
        DriverTable<LockDriver> drivers, ThreadHolds holds, HolderRemover remover, String name, LeaseTerms terms)
        implements DistributedLock {
    /** As in Redisson, a lease of this length asks for the client's usual, renewed lease. */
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
        return Acquisition.toFuture(forLease(wait, null));
    }

    @Override
    public DistributedLock withFixedLease(Duration lease) {
        return new LockHandle(
                drivers, holds, remover, name, drivers.context().settings().fixedTerms(lease));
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
        return holds.reenter(name)
                || holds.enter(name, forThread(unit.toNanos(wait)).awaitEnd().leaseIfAny());
    }

    @Override
    public boolean tryLock(long wait, long lease, TimeUnit unit) throws InterruptedException {
        return withLease(lease, unit).tryLock(wait, unit);
    }

    @Override
    public void unlock() {
        holds.exit(name);
    }

    @Override
    public boolean isLocked() {
        return remover.currentHolder(name).isPresent();
    }

    @Override
    public boolean isHeldByCurrentThread() {
        return getHoldCount() > 0;
    }

    @Override
    public int getHoldCount() {
        return holds.count(name);
    }

    @Override
    public Optional<Lease> currentLease() {
        return holds.lease(name).map(Lease.class::cast);
    }

    @Override
    public boolean forceUnlock() {
        return remover.removeCurrent(name);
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
        return holds.reenter(name)
                || holds.enter(
                        name, forThread(waitNanos).awaitEndUninterruptibly().leaseIfAny());
    }

    private DistributedLock withLease(long lease, TimeUnit unit) {
        return lease == USUAL_LEASE ? this : withFixedLease(Duration.ofNanos(unit.toNanos(lease)));
    }

    private SingleAcquisition forLease(Duration wait) {
        return forLease(wait, Thread.currentThread());
    }

    private SingleAcquisition forLease(Duration wait, @Nullable Thread blockedThread) {
        return drivers.acquire(
                name,
                Waiter.forLease(terms, Waits.nanos(wait), Thread.currentThread().getName(), blockedThread));
    }

    private SingleAcquisition forThread(long waitNanos) {
        return drivers.acquire(name, Waiter.forCurrentThread(terms, Waits.clamp(waitNanos)));
    }
}
