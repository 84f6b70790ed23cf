package dev.latchkey.lab.bench.http;

import static java.net.HttpURLConnection.HTTP_OK;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Connections that each send their next order as soon as the last is accepted. The workers' threads only wait. */
final class HttpTrials {
    static final int CONNECTIONS = 64;

    private HttpTrials() {}

    /** Connects anew for each round, since the service drops connections that idle through long rounds of others. */
    static Trial of(Service service, Service.Endpoint endpoint) {
        List<HttpConnection> open = new ArrayList<>();
        Runnable disconnect = () -> open.forEach(HttpConnection::close);
        Supplier<List<Worker>> workers = () -> {
            disconnect.run();
            open.clear();
            open.addAll(service.connect(CONNECTIONS));
            return open.stream()
                    .<Worker>map(connection -> meter -> {
                        CompletableFuture<Void> done = new CompletableFuture<>();
                        sendNext(() -> service.order(connection, endpoint), meter, done);
                        done.join();
                    })
                    .toList();
        };
        return new Trial(workers, endpoint.check(), disconnect);
    }

    private static void sendNext(
            Supplier<CompletableFuture<Integer>> order, Meter meter, CompletableFuture<Void> done) {
        if (!meter.running()) {
            done.complete(null);
            return;
        }
        long startNanos = System.nanoTime();
        var unused = order.get().whenComplete((status, failure) -> {
            if (failure != null) {
                done.completeExceptionally(failure);
            } else if (status != HTTP_OK) {
                done.completeExceptionally(new BenchmarkFailure("an order was answered with " + status));
            } else {
                meter.completed(startNanos);
                sendNext(order, meter, done);
            }
        });
    }
}
