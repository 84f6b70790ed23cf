package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.RedisCounter;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import dev.latchkey.lab.bench.lock.LockClient.Mutex;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Threads that take a lock, add one to a counter by reading it and writing it back, and release the lock. Two holders at
 * once lose an update, which leaves the counter below the number of grants.
 *
 * <p>The counter is in Redis where the workload has GET and SET inside, and otherwise on the heap. It is reached in the
 * same way whichever library locks: through one Lettuce connection for each client.
 */
public final class LockTrials {
    private LockTrials() {}

    /** Connects the workload's clients. The counter is at this URL, wherever they keep the lock. */
    public static Trial of(String url, LockWorkload workload, Supplier<LockClient> connect) {
        return of(RedisCounter.create(url, "counter:", 0), workload, workload.clients, connect);
    }

    static Trial of(RedisCounter counter, LockWorkload workload, int clientCount, Supplier<LockClient> connect) {
        List<LockClient> clients = Stream.generate(connect).limit(clientCount).toList();
        // Each trial has names of its own, so that it never meets a key that another contestant left.
        String lock = "bench-" + HexFormat.of().toHexDigits(counter.key().hashCode());
        Map<String, AtomicLong> heapCounters = new HashMap<>();
        List<Worker> workers = new ArrayList<>();
        for (LockClient client : clients) {
            RedisCounter inRedis = counter.newConnection();
            for (int i = 0; i < workload.threadsPerClient; i++) {
                String name = workload.sharesOneName() ? lock : lock + "-" + workers.size();
                Mutex mutex = (workload.fixesLease() ? client.fixedLease() : client.usual()).apply(name);
                AtomicLong onHeap = heapCounters.computeIfAbsent(name, unused -> new AtomicLong());
                Runnable increment = workload.countsInRedis()
                        ? () -> inRedis.set(inRedis.get() + 1)
                        : () -> onHeap.set(onHeap.get() + 1);
                workers.add(Worker.repeating(() -> mutex.runLocked(increment)));
            }
        }
        LongSupplier count = workload.countsInRedis()
                ? counter::get
                : () -> heapCounters.values().stream()
                        .mapToLong(AtomicLong::get)
                        .sum();
        return new Trial(() -> workers, grants -> expectCount(count.getAsLong(), grants), () -> {
            clients.forEach(client -> client.shutdown().run());
            counter.close();
        });
    }

    static void expectCount(long counted, long grants) {
        if (counted != grants) {
            throw new BenchmarkFailure(
                    "the counter is " + counted + " after " + grants + " grants, so the lock did not exclude");
        }
    }
}
