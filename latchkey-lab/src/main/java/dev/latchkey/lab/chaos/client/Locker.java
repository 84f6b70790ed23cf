package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CountDownLatch;

/**
 * Takes a lock and raises its value by one.
 *
 * @param stalls requests to stop between the read and the write
 */
record Locker(Caller caller, String name, DistributedLock lock, FencedValue value, Queue<Stall> stalls)
        implements Routine {
    private static final Duration WAIT = Duration.ofSeconds(2);
    private static final int MAX_PAUSE_MILLIS = 600;
    private static final int WORK_MILLIS = 40;

    record Stall(Request request, CountDownLatch resumed) {}

    @Override
    public void once(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(MAX_PAUSE_MILLIS));
        Optional<Holding> granted = Holding.acquire(new Call(caller, Kind.ACQUIRE, name), () -> lock.tryAcquire(WAIT));
        if (granted.isEmpty()) {
            return;
        }
        Holding holding = granted.get();
        Optional<Count> count = holding.read(value);
        if (count.isPresent()) {
            work(holding, random);
            holding.write(value, count.get().number() + 1);
        }
        holding.release();
    }

    private void work(Holding holding, Random random) throws InterruptedException {
        Stall stall = stalls.poll();
        if (stall != null) {
            stall.request().answer(name);
            holding.keepUntil(stall.resumed());
        } else if (random.nextBoolean()) {
            // The other half of the holds are short enough to be handed off within the JVM.
            Thread.sleep(WORK_MILLIS);
        }
    }
}
