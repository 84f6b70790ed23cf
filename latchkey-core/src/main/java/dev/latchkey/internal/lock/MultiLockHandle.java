package dev.latchkey.internal.lock;

import dev.latchkey.lock.MultiLease;
import dev.latchkey.lock.MultiLock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Maps the ways of asking for several locks onto one {@link MultiAttempt}. The names are sorted and distinct. */
record MultiLockHandle(LockClient client, List<String> names, Terms terms) implements MultiLock {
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
        return Pursuit.toFuture(start(wait, null));
    }

    @Override
    public MultiLock withFixedLease(Duration lease) {
        return new MultiLockHandle(client, names, client.fixedTerms(lease));
    }

    @Override
    public String toString() {
        return "Locks " + names;
    }

    private MultiAttempt start(Duration wait) {
        return start(wait, Thread.currentThread());
    }

    private MultiAttempt start(Duration wait, @Nullable Thread taker) {
        MultiAttempt attempt = new MultiAttempt(client, names, terms, Waits.nanos(wait), taker);
        attempt.takeNext();
        return attempt;
    }
}
