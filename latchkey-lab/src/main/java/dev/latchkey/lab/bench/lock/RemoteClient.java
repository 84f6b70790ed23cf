package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.Meter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The calls that a client's JVM takes. */
interface RemoteClient {
    void connect(String url, String key, LockWorkload workload, LockContestant contestant, Duration retry);

    /** Runs a round. The result is a future because a round may outlast the time limit of a blocking call. */
    CompletableFuture<List<Meter.Reading>> run(String key, Duration length) throws InterruptedException;

    void disconnect(String key);
}
