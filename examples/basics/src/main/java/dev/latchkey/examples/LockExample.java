package dev.latchkey.examples;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import java.time.Duration;

/** Three buyers want two units, and take turns under a lock. */
public final class LockExample {
    private LockExample() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (LocalRedis redis = LocalRedis.start()) {
            redis.call("SET", "stock", "2");
            for (int buyer = 1; buyer <= 3; buyer++) {
                sellOne(redis.url());
                System.out.println("After buyer " + buyer + ": " + redis.call("GET", "stock") + " left");
            }
        }
    }

    private static void sellOne(String redisUrl) throws InterruptedException {
        try (Latchkey latchkey = Latchkey.connect(redisUrl)) {
            DistributedLock lock = latchkey.lock("product:42");
            FencedValue stock = latchkey.fencedValue("stock");

            try (Lease lease = lock.acquire(Duration.ofSeconds(5))) {
                int left = Integer.parseInt(stock.get(lease).orElse("0"));
                if (left > 0) {
                    stock.set(lease, Integer.toString(left - 1));
                }
            }
        }
    }
}
