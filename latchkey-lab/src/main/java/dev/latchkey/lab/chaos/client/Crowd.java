package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.Locks;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/** Queues many waiters for a lock at once. Each releases it straight away, so it is handed off within the JVM. */
record Crowd(Caller caller, Locks locks) implements Routine {
    private static final Duration WAIT = Duration.ofSeconds(2);
    private static final int WAITERS = 20;
    private static final int MAX_PAUSE_MILLIS = 4_000;

    @Override
    public void once(Random random) throws InterruptedException {
        String name = Assignment.LOCKS.get(random.nextInt(Assignment.LOCKS.size()));
        CountDownLatch served = new CountDownLatch(WAITERS);
        for (int i = 0; i < WAITERS; i++) {
            Call call = new Call(caller, Kind.ACQUIRE, name);
            CompletableFuture<Lease> wait = locks.lock(name).acquireAsync(WAIT);
            var unused = wait.whenComplete((lease, failure) -> {
                Holding.acquire(call, () -> Optional.of(wait.get())).ifPresent(Holding::release);
                served.countDown();
            });
        }
        served.await();
        Thread.sleep(random.nextInt(MAX_PAUSE_MILLIS));
    }
}
