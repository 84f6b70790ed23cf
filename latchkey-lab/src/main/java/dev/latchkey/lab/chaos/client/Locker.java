package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Takes a lock and raises its value by one.
 *
 * @param stalls requests to stop between the read and the write, each until its latch opens
 */
record Locker(Assignment assignment, String name, DistributedLock lock, FencedValue value, Queue<CountDownLatch> stalls)
        implements Routine {
    private static final Duration WAIT = Duration.ofSeconds(2);
    private static final int MAX_PAUSE_MILLIS = 600;
    private static final int WORK_MILLIS = 40;

    @Override
    public void once(Random random) throws InterruptedException {
        Thread.sleep(random.nextInt(MAX_PAUSE_MILLIS));
        Optional<Holding> granted = Holding.acquire(assignment, name, lock, WAIT);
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
        CountDownLatch resumed = stalls.poll();
        if (resumed != null) {
            System.out.println(Message.ANSWER.with(name));
            while (!resumed.await(WORK_MILLIS, TimeUnit.MILLISECONDS)) {
                holding.validate();
            }
        } else if (random.nextBoolean()) {
            // The other half of the holds are short enough to be handed off within the JVM.
            Thread.sleep(WORK_MILLIS);
        }
    }
}
