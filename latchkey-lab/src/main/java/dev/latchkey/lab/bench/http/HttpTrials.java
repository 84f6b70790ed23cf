package dev.latchkey.lab.bench.http;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.List;

/** Connections that each send their next order as soon as the last is answered. Only accepted orders count. */
final class HttpTrials {
    static final int CONNECTIONS = 64;
    static final int RUSH = 2_560;
    static final int TOO_MANY_REQUESTS = 429;

    /** The service drops a connection after two minutes, which long rounds of the other contestants may take. */
    private static final long MAX_IDLE_NANOS = SECONDS.toNanos(60);

    private final Service.Endpoint endpoint;
    private final int connections;
    private LoadGenerator load;
    private long usedNanos = System.nanoTime();

    private HttpTrials(Service.Endpoint endpoint, int connections) {
        this.endpoint = endpoint;
        this.connections = connections;
        load = new LoadGenerator(endpoint.sale(), connections);
    }

    static Trial of(Service.Endpoint endpoint, int connections) {
        HttpTrials trials = new HttpTrials(endpoint, connections);
        return new Trial(trials::workers, endpoint.check(), () -> trials.load.close());
    }

    private List<Worker> workers() {
        if (System.nanoTime() - usedNanos > MAX_IDLE_NANOS) {
            load.close();
            load = new LoadGenerator(endpoint.sale(), connections);
        }
        return List.of(this::run);
    }

    private void run(Meter meter) {
        load.saturate(meter::running, (status, startNanos) -> {
            if (status == HTTP_OK) {
                meter.completed(startNanos);
            } else if (status != TOO_MANY_REQUESTS || connections != RUSH) {
                throw new BenchmarkFailure("an order was answered with " + status);
            }
        });
        usedNanos = System.nanoTime();
    }
}
