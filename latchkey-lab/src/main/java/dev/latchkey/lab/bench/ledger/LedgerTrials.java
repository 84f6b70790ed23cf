package dev.latchkey.lab.bench.ledger;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * The ledger's contestants. Each has a sale and tables of its own, and its followers run only during its rounds.
 *
 * @param round the length of a timed round
 */
record LedgerTrials(LocalRedis redis, Supplier<Tables> tables, boolean blocking, Duration round) {
    /** A backlog starts with this many orders for each millisecond of a round, or with twice what the last round took. */
    private static final int BACKLOG_PER_MILLI = 200;

    /** Followers start this long before a round, to hear of the first orders and settle which of them goes ahead. */
    private static final Duration LEAD_IN = Duration.ofMillis(150);

    private static final long LOOK_EVERY_MILLIS = 10;

    /** The engine with no ledger. */
    Trial engine() {
        Shop shop = new Shop(redis, Load::order);
        return new Trial(
                () -> shop.buyers(blocking),
                orders -> BenchmarkFailure.expect("orders", orders, shop.sold()),
                shop::close);
    }

    /** The ledger on a backlog, with no buyers. */
    Trial draining(int followers) {
        Shop shop = new Shop(redis, Load::order);
        Recording recording = new Recording(redis, shop, tables.get(), followers);
        AtomicLong lastRound = new AtomicLong();
        return new Trial(
                () -> {
                    long wanted =
                            Math.max(BACKLOG_PER_MILLI * round.plus(LEAD_IN).toMillis(), 2 * lastRound.get());
                    shop.sell(Math.toIntExact(Math.max(0, wanted - recording.backlog())));
                    recording.start();
                    LockSupport.parkNanos(LEAD_IN.toNanos());
                    return List.of(meter -> lastRound.set(count(meter, recording::recorded)));
                },
                orders -> recording.stop(),
                recording::close);
    }

    /** A rush with followers, of which the ledger's orders are counted. */
    Trial recordedInRush(int followers) {
        Shop shop = new Shop(redis, Load::order);
        Recording recording = new Recording(redis, shop, tables.get(), followers);
        return rush(shop, recording, recording::recorded);
    }

    /** The same rush with one follower, of which the engine's orders are counted. */
    Trial soldInRush() {
        Shop shop = new Shop(redis, Load::order);
        return rush(shop, new Recording(redis, shop, tables.get(), 1), shop::placed);
    }

    private Trial rush(Shop shop, Recording recording, LongSupplier orders) {
        return new Trial(
                () -> {
                    recording.start();
                    shop.openDoors(blocking);
                    LockSupport.parkNanos(LEAD_IN.toNanos());
                    return List.of(meter -> count(meter, orders));
                },
                counted -> {
                    shop.closeDoors();
                    recording.stop();
                    recording.catchUp();
                },
                recording::close);
    }

    /** Counts how far the total rises while the meter runs. Each order's wait is the time since the rise before. */
    private static long count(Meter meter, LongSupplier total) throws InterruptedException {
        long before = total.getAsLong();
        long counted = before;
        long sinceNanos = System.nanoTime();
        while (meter.running()) {
            Thread.sleep(LOOK_EVERY_MILLIS);
            long now = total.getAsLong();
            for (long order = counted; order < now; order++) {
                meter.completed(sinceNanos);
            }
            sinceNanos = now > counted ? System.nanoTime() : sinceNanos;
            counted = now;
        }
        return counted - before;
    }
}
