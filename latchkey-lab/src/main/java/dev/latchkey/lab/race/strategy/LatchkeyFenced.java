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

    public LatchkeyFenced(Clients clients, Product product) {
        lock = clients.latchkey().lock(product.name());
        stock = clients.stockServer().latchkey().fencedValue(product.stockKey());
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
            order.read(units);
            if (units > 0) {
                stock.set(lease, Integer.toString(units - 1));
                order.wrote(units - 1);
            }
        } catch (StaleTokenException overtaken) {
            order.refused();
        } finally {
            order.releasing();
            lease.close();
        }
    }
}
