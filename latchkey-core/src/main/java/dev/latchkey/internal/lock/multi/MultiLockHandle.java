package dev.latchkey.internal.lock.multi;

import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.waiting.Acquisition;
import dev.latchkey.internal.waiting.DriverTable;
import dev.latchkey.internal.waiting.Waits;
import dev.latchkey.lock.MultiLease;
import dev.latchkey.lock.MultiLock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Maps the ways of asking for several locks onto one {@link MultiAcquisition}. The names are sorted and distinct. */
public record MultiLockHandle(DriverTable<?> drivers, List<String> names, LeaseTerms terms) implements MultiLock {
    @Override
    public MultiLease acquire(Duration wait) throws InterruptedException {
        Waits.checkInterrupt();
        return start(wait).awaitEnd().lease();
    }

    @Override
    public Optional<MultiLease> tryAcquire() {
        return start(Duration.ZERO).awaitEndUninterruptibly().leaseIfAny();
    }

    @Override
    public Optional<MultiLease> tryAcquire(Duration wait) throws InterruptedException {
        Waits.checkInterrupt();
        return start(wait).awaitEnd().leaseIfAny();
    }

    @Override
    public CompletableFuture<MultiLease> acquireAsync(Duration wait) {
        return Acquisition.toFuture(start(wait, null));
    }

    @Override
    public MultiLock withFixedLease(Duration lease) {
        return new MultiLockHandle(drivers, names, drivers.context().settings().fixedTerms(lease));
    }

    @Override
    public String toString() {
        return "Locks " + names;
    }

    private MultiAcquisition start(Duration wait) {
        return start(wait, Thread.currentThread());
    }

    private MultiAcquisition start(Duration wait, @Nullable Thread blockedThread) {
        MultiAcquisition acquisition = new MultiAcquisition(drivers, names, terms, Waits.nanos(wait), blockedThread);
        acquisition.acquireNext();
        return acquisition;
    }
}
