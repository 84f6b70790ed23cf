package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.RedisCounter;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import dev.latchkey.lab.jvm.ChildJvm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A JVM for each client of a workload. All contestants use the same ones, which stay up so that the warm-up counts. */
final class ClientJvms implements AutoCloseable {
    private final List<ChildJvm<RemoteClient>> jvms = new ArrayList<>();

    Trial connect(String url, LockWorkload workload, LockContestant contestant, Duration retry) {
        while (jvms.size() < workload.clients) {
            String name = "Client " + (jvms.size() + 1);
            jvms.add(new ChildJvm<>(name, List.of(), ClientJvm.class, RemoteClient.class, line -> {}));
        }
        RedisCounter counter = RedisCounter.create(url, "counter:", 0);
        List<Worker> workers = new ArrayList<>();
        for (ChildJvm<RemoteClient> jvm : jvms) {
            jvm.remote().connect(url, counter.key(), workload, contestant, retry);
            workers.addAll(proxies(jvm.remote(), counter.key(), workload.threadsPerClient));
        }
        return new Trial(() -> workers, grants -> LockTrials.expectCount(counter.get(), grants), () -> {
            jvms.forEach(jvm -> jvm.remote().disconnect(counter.key()));
            counter.close();
        });
    }

    /** Returns a worker for each remote thread, which takes over that thread's figures. The first starts the round. */
    private static List<Worker> proxies(RemoteClient client, String key, int threads) {
        BlockingQueue<Meter.Reading> readings = new LinkedBlockingQueue<>();
        List<Worker> proxies = new ArrayList<>(Collections.nCopies(threads, meter -> meter.add(readings.take())));
        proxies.set(0, meter -> {
            readings.addAll(client.run(key, meter.timeLeft()).join());
            meter.add(readings.take());
        });
        return proxies;
    }

    @Override
    public void close() {
        jvms.forEach(ChildJvm::close);
    }
}
