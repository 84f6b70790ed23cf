package dev.latchkey.spring;

import dev.latchkey.lock.Lease;
import dev.latchkey.lock.LeaseLostException;
import dev.latchkey.lock.Locks;
import dev.latchkey.lock.MultiLease;
import dev.latchkey.lock.MultiLock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The locks of one call of a {@link Locked} method.
 *
 * <p>Several parties can need them, and end in any order on any thread: the method, its future, a transaction, and a
 * nested call that re-entered. Each has a {@link Share}, and the last share to be released frees the locks. The count
 * never rises from zero, so a hold that has ended stays ended.
 *
 * <p>A name that the call's {@link Owner} already holds is borrowed, by a share in the hold that has it. The others are
 * taken together. A hold may end while it still waits for them, which withdraws the wait.
 */
final class Hold {
    private final Locks locks;
    private final LockedMethod method;
    private final List<String> names;
    private final Duration maxWait;
    private final Consumer<Hold> onEnd;
    private final Map<String, Share> borrowed = new HashMap<>();
    private final Share callersShare = new Share();
    private int shares = 1;
    private volatile @Nullable CompletableFuture<MultiLease> taken;
    private volatile Set<OpenTransaction> olderTransactions = Set.of();

    Hold(
            Locks locks,
            LockedMethod method,
            List<String> names,
            Duration maxWait,
            List<Owner> owners,
            Consumer<Hold> onEnd) {
        this.locks = locks;
        this.method = method;
        this.names = names;
        this.maxWait = maxWait;
        this.onEnd = onEnd;
        for (String name : names) {
            owners.stream()
                    .map(owner -> owner.borrow(locks, name))
                    .filter(Optional::isPresent)
                    .findFirst()
                    .ifPresent(share -> borrowed.put(name, share.orElseThrow()));
        }
    }

    Locks locks() {
        return locks;
    }

    List<String> names() {
        return names;
    }

    LockedMethod method() {
        return method;
    }

    /** Notes the transactions that are open before the locks are taken. */
    void takenInside(Set<OpenTransaction> transactions) {
        olderTransactions = transactions;
    }

    /** For a borrowed name, the hold that took it decides. */
    boolean isTakenInside(OpenTransaction transaction, String name) {
        Share share = borrowed.get(name);
        return share == null
                ? olderTransactions.contains(transaction)
                : share.hold().isTakenInside(transaction, name);
    }

    /** Returns the share that a hold starts with. */
    Share callersShare() {
        return callersShare;
    }

    /** Returns another share, unless the hold has ended. */
    synchronized Optional<Share> share() {
        if (shares == 0) {
            return Optional.empty();
        }
        shares++;
        return Optional.of(new Share());
    }

    void acquire() throws InterruptedException {
        Optional<MultiLock> missing = missing();
        if (missing.isPresent()) {
            taken = CompletableFuture.completedFuture(missing.get().acquire(maxWait));
        }
    }

    synchronized CompletableFuture<?> acquireAsync() {
        Optional<MultiLock> missing = shares == 0 ? Optional.empty() : missing();
        if (missing.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<MultiLease> wait = missing.get().acquireAsync(maxWait);
        taken = wait;
        return wait;
    }

    private Optional<MultiLock> missing() {
        throwIfLost();
        List<String> missing =
                names.stream().filter(name -> !borrowed.containsKey(name)).toList();
        return missing.isEmpty() ? Optional.empty() : Optional.of(method.lock(locks, missing));
    }

    Lease lease(String name) {
        Share share = borrowed.get(name);
        if (share != null) {
            return share.hold().lease(name);
        }
        return leases().orElseThrow(
                        () -> new IllegalArgumentException("Lock '" + name + "' is not one of " + names + "."))
                .lease(name);
    }

    private Optional<MultiLease> leases() {
        CompletableFuture<MultiLease> wait = taken;
        return wait != null && wait.isDone() && !wait.isCompletedExceptionally()
                ? Optional.of(wait.join())
                : Optional.empty();
    }

    /** The caller must have a share, since the leases of a hold that has ended are invalid too. */
    void throwIfLost() {
        if (!isValid()) {
            throw lost();
        }
    }

    private boolean isValid() {
        return leases().map(MultiLease::isValid).orElse(true)
                && borrowed.values().stream().allMatch(share -> share.hold().isValid());
    }

    private LeaseLostException lost() {
        return new LeaseLostException("The lease on " + names + " was lost during "
                + ClassUtils.getQualifiedMethodName(method.method())
                + ", so another may have held the lock meanwhile. Only a transaction that was still open rolls back.");
    }

    private synchronized boolean isLastToLeave() {
        return --shares == 0;
    }

    /** Blocks for the release in Redis. */
    private Optional<LeaseLostException> end() {
        try {
            Optional.ofNullable(taken).ifPresent(wait -> wait.cancel(false));
            leases().ifPresent(MultiLease::close);
            return Optional.empty();
        } catch (LeaseLostException e) {
            return Optional.of(e);
        } finally {
            borrowed.values().forEach(Share::release);
            onEnd.accept(this);
        }
    }

    @Override
    public String toString() {
        return ClassUtils.getQualifiedMethodName(method.method()) + " on " + names;
    }

    /** One party's need of the locks. Releasing it a second time does nothing. */
    final class Share {
        private final AtomicBoolean released = new AtomicBoolean();

        Hold hold() {
            return Hold.this;
        }

        /** Releases on this thread, and returns the loss if there was one. */
        Optional<LeaseLostException> release() {
            return release(Runnable::run).join();
        }

        /** Never blocks: the last share frees the locks on the executor. */
        CompletableFuture<Optional<LeaseLostException>> release(Executor executor) {
            if (released.getAndSet(true)) {
                return CompletableFuture.completedFuture(Optional.empty());
            }
            Optional<LeaseLostException> loss = isValid() ? Optional.empty() : Optional.of(lost());
            return isLastToLeave()
                    ? CompletableFuture.supplyAsync(() -> end().or(() -> loss), executor)
                    : CompletableFuture.completedFuture(loss);
        }
    }
}
