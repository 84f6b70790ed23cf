package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import dev.latchkey.localredis.ChildProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * A JVM for each client of a workload. All contestants use the same ones, which stay up so that the warm-up counts.
 *
 * <p>Each thread over there has a stand-in here, which waits for that thread's meter and adds it to its own.
 */
final class ClientJvms implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final String url;
    private final Duration retry;
    private final List<Jvm> jvms = new ArrayList<>();

    private record Jvm(ChildProcess process, BlockingQueue<String> reports) {}

    ClientJvms(String url, Duration retry) {
        this.url = url;
        this.retry = retry;
    }

    Trial connect(LockWorkload workload, Contestant contestant) {
        while (jvms.size() < workload.clients) {
            jvms.add(start(workload));
        }
        RedisCounter counter = RedisCounter.create(url);
        List<Worker> standIns = new ArrayList<>();
        for (Jvm jvm : jvms) {
            for (int thread = 0; thread < workload.threadsPerClient; thread++) {
                boolean first = thread == 0;
                standIns.add(meter -> {
                    if (first) {
                        jvm.process().send("run " + counter.key() + " " + meter.timeLeft());
                    }
                    meter.add(jvm.reports().take());
                });
            }
        }
        tellAll("connect " + counter.key() + " " + contestant.name(), "connected " + counter.key());
        return new Trial() {
            @Override
            public List<Worker> workers() {
                return standIns;
            }

            @Override
            public void check(long grants) {
                LockTrial.expectCount(counter.read(), grants);
            }

            @Override
            public void close() {
                tellAll("close " + counter.key() + " -", "closed " + counter.key());
                counter.close();
            }
        };
    }

    private Jvm start(LockWorkload workload) {
        BlockingQueue<String> reports = new LinkedBlockingQueue<>();
        List<String> command =
                ChildProcess.javaCommand(List.of(), ClientJvm.class, url, workload.name(), retry.toString());
        ChildProcess process = ChildProcess.start(command, line -> {
            if (line.startsWith(ClientJvm.REPORT)) {
                reports.add(line.substring(ClientJvm.REPORT.length()));
            }
        });
        return new Jvm(process, reports);
    }

    private void tellAll(String command, String answer) {
        jvms.forEach(jvm -> jvm.process().send(command));
        try {
            for (Jvm jvm : jvms) {
                var unused = jvm.process().awaitLine(answer, PATIENCE);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BenchmarkFailure("it was interrupted", e);
        }
    }

    @Override
    public void close() {
        jvms.forEach(jvm -> jvm.process().close());
    }
}
