package dev.latchkey.lab.chaos.workload;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.chaos.checker.Operation.Count;
import dev.latchkey.lab.chaos.checker.Operation.Kind;
import dev.latchkey.lab.chaos.checker.Operation.Result;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** A client's calls to locks and fenced values. Its loops and the round's requests run on different threads. */
public final class LockWorkload {
    /** The locks that all clients compete for. Each guards one fenced counter. */
    public static final List<String> LOCKS = List.of("left", "right");

    private static final Duration WAIT = Duration.ofSeconds(2);
    private static final int MAX_HOLDER_PAUSE_MILLIS = 600;
    private static final int WORK_MILLIS = 40;
    private static final int WAITERS = 20;
    private static final int MAX_WAITERS_PAUSE_MILLIS = 4_000;

    /** Outlasts any failover. */
    private static final Duration LONG_LEASE = Duration.ofMinutes(5);

    private record Stall(CompletableFuture<String> lock, CountDownLatch resumed) {}

    private final Caller caller;
    private final Latchkey values;
    private final Locks contended;

    /** Has the default lease, which outlasts a failover, and makes no call except for {@link #hold}. */
    private final Locks idle;

    private final Queue<Stall> stalls = new ConcurrentLinkedQueue<>();
    private final Map<String, CountDownLatch> releases = new ConcurrentHashMap<>();
    private CountDownLatch resumed = new CountDownLatch(1);

    LockWorkload(Caller caller, Latchkey values, Locks contended, Locks idle) {
        this.caller = caller;
        this.values = values;
        this.contended = contended;
        this.idle = idle;
    }

    /** Returns the key of the value that a lock guards. */
    public static String valueOf(String lock) {
        return "value:" + lock;
    }

    /** Takes a lock and raises its counter by one. */
    void increment(String name, Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(MAX_HOLDER_PAUSE_MILLIS));
        Optional<RecordedLease> granted = RecordedLease.acquire(
                acquiring(name), () -> contended.lock(name).tryAcquire(WAIT));
        if (granted.isEmpty()) {
            return;
        }
        RecordedLease lease = granted.get();
        FencedValue value = values.fencedValue(valueOf(name));
        Optional<Count> count = lease.read(value);
        if (count.isPresent()) {
            Stall stall = stalls.poll();
            if (stall != null) {
                stall.lock().complete(name);
                lease.keepUntil(stall.resumed());
            } else if (random.nextBoolean()) {
                // The other half of the holds are short enough to be handed off within the JVM.
                Thread.sleep(WORK_MILLIS);
            }
            lease.write(value, count.get().number() + 1);
        }
        lease.release();
    }

    /** Queues many waiters for a lock at once. Each releases it straight away, so it is handed off within the JVM. */
    void queueWaiters(Random random) throws InterruptedException {
        String name = LOCKS.get(random.nextInt(LOCKS.size()));
        CountDownLatch served = new CountDownLatch(WAITERS);
        for (int i = 0; i < WAITERS; i++) {
            Call call = acquiring(name);
            CompletableFuture<Lease> wait = contended.lock(name).acquireAsync(WAIT);
            var unused = wait.whenComplete((lease, failure) -> {
                RecordedLease.acquire(call, () -> Optional.of(wait.get())).ifPresent(RecordedLease::release);
                served.countDown();
            });
        }
        served.await();
        Thread.sleep(random.nextInt(MAX_WAITERS_PAUSE_MILLIS));
    }

    String stallHolder() {
        Stall stall = new Stall(new CompletableFuture<>(), resumed);
        stalls.add(stall);
        return stall.lock().join();
    }

    void resumeHolders() {
        resumed.countDown();
        resumed = new CountDownLatch(1);
    }

    /** Tries once for a lock, tells how that ended, and keeps the lock until {@link #release}. */
    void hold(String name, boolean fixed, Consumer<Result> tell) throws InterruptedException {
        CountDownLatch released = releases.computeIfAbsent(name, unused -> new CountDownLatch(1));
        DistributedLock lock = fixed ? idle.lock(name).withFixedLease(LONG_LEASE) : idle.lock(name);
        Call call = acquiring(name);
        Optional<RecordedLease> lease = RecordedLease.acquire(call, lock::tryAcquire);
        tell.accept(call.result());
        if (lease.isPresent()) {
            lease.get().keepUntil(released);
            lease.get().release();
        }
    }

    void release(String name) {
        Optional.ofNullable(releases.remove(name)).ifPresent(CountDownLatch::countDown);
    }

    private Call acquiring(String lock) {
        return new Call(caller, Kind.ACQUIRE, lock, 0);
    }
}
