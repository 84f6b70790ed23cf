package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import dev.latchkey.lab.bench.lock.LockClient.Mutex;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Threads that take a lock, add one to a counter by reading it and writing it back, and release the lock. Two holders at
 * once lose an update, which leaves the counter below the number of grants.
 *
 * <p>The counter is in Redis where the workload has GET and SET inside, and otherwise on the heap. It is reached in the
 * same way whichever library locks: through one Lettuce connection for each client.
 */
public final class LockTrial implements Trial {
    private static final String LOCK_NAME = "bench";

    private final Map<String, AtomicLong> heapCounters = new HashMap<>();
    private final List<LockClient> clients = new ArrayList<>();
    private final List<Worker> workers = new ArrayList<>();
    private final LockWorkload workload;
    private final RedisCounter counter;

    /** Connects the workload's clients. The counter is at this URL, wherever they keep the lock. */
    public LockTrial(String url, LockWorkload workload, Supplier<LockClient> connect) {
        this(RedisCounter.create(url), workload, workload.clients, connect);
    }

    LockTrial(RedisCounter counter, LockWorkload workload, int clientCount, Supplier<LockClient> connect) {
        this.workload = workload;
        this.counter = counter;
        for (int i = 0; i < clientCount; i++) {
            LockClient client = connect.get();
            clients.add(client);
            addWorkers(client, counter.newIncrement());
        }
    }

    private void addWorkers(LockClient client, Runnable incrementInRedis) {
        for (int i = 0; i < workload.threadsPerClient; i++) {
            String name = workload.sharesOneName() ? LOCK_NAME : LOCK_NAME + "-" + workers.size();
            Mutex mutex = workload.fixesLease() ? client.fixedLeaseMutex(name) : client.mutex(name);
            Runnable increment = workload.countsInRedis() ? incrementInRedis : incrementOnHeap(name);
            workers.add(Worker.repeating(() -> {
                mutex.lock().run();
                try {
                    increment.run();
                } finally {
                    mutex.unlock().run();
                }
            }));
        }
    }

    private Runnable incrementOnHeap(String name) {
        AtomicLong count = heapCounters.computeIfAbsent(name, unused -> new AtomicLong());
        return () -> count.set(count.get() + 1);
    }

    @Override
    public List<Worker> workers() {
        return workers;
    }

    @Override
    public void check(long grants) {
        long counted = workload.countsInRedis()
                ? counter.read()
                : heapCounters.values().stream().mapToLong(AtomicLong::get).sum();
        expectCount(counted, grants);
    }

    static void expectCount(long counted, long grants) {
        if (counted != grants) {
            throw new BenchmarkFailure(
                    "the counter is " + counted + " after " + grants + " grants, so the lock did not exclude");
        }
    }

    @Override
    public void close() {
        clients.forEach(LockClient::close);
        counter.close();
    }
}
