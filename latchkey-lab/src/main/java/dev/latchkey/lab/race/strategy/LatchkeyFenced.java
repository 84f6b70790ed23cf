package dev.latchkey.lab.race.strategy;

import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import java.time.Duration;
import java.util.Optional;

/** Latchkey's lock with a fenced stock, which refuses a holder whose lease has ended or been overtaken. */
public final class LatchkeyFenced implements Strategy {
    private static final Duration WAIT = Duration.ofSeconds(5);

    private final DistributedLock lock;
    private final FencedValue stock;

    public LatchkeyFenced(Inventory inventory) {
        lock = inventory.locks().latchkey().lock(inventory.product().name());
        stock = inventory.stock().latchkey().fencedValue(inventory.product().stockKey());
    }

    @Override
    public void deduct(Order order) throws InterruptedException {
        Optional<Lease> granted = lock.tryAcquire(WAIT);
        if (granted.isEmpty()) {
            return;
        }
        Lease lease = granted.get();
        try {
            int units = Integer.parseInt(stock.get(lease).orElseThrow());
            order.note(Step.Kind.READ, units);
            if (units > 0) {
                stock.set(lease, Integer.toString(units - 1));
                order.note(Step.Kind.WROTE, units - 1);
            }
        } catch (StaleTokenException overtaken) {
            order.note(Step.Kind.REFUSED);
        } finally {
            order.note(Step.Kind.RELEASING);
            lease.close();
        }
    }
}
