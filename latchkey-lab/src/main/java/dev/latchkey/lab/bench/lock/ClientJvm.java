package dev.latchkey.lab.bench.lock;

import static java.util.Objects.requireNonNull;

import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.RedisCounter;
import dev.latchkey.lab.bench.Round;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.jvm.RpcServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A child JVM that runs one client of each trial, and knows a trial by the key of its counter. */
public final class ClientJvm implements RemoteClient {
    private final Map<String, Trial> trials = new HashMap<>();

    public static void main(String[] unused) {
        RpcServer.serve(RemoteClient.class, new ClientJvm());
    }

    @Override
    public void connect(String url, String key, LockWorkload workload, LockContestant contestant, Duration retry) {
        trials.put(key, LockTrials.of(RedisCounter.open(url, key), workload, 1, contestant.clients(url, retry)));
    }

    @Override
    public CompletableFuture<List<Meter.Reading>> run(String key, Duration length) throws InterruptedException {
        Trial trial = requireNonNull(trials.get(key));
        return CompletableFuture.completedFuture(Round.readings(trial.workers().get(), length));
    }

    @Override
    public void disconnect(String key) {
        requireNonNull(trials.remove(key)).disconnect().run();
    }
}
