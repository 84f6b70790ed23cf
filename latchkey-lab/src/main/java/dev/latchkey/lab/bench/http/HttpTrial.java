package dev.latchkey.lab.bench.http;

import static java.net.HttpURLConnection.HTTP_OK;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Meter;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Worker;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Connections that each send their next order as soon as the last is accepted. The workers' threads only wait. */
final class HttpTrial implements Trial {
    static final int CONNECTIONS = 64;

    private final Shop shop;
    private final Shop.Counter counter;
    private List<Connection> connections = List.of();

    HttpTrial(Shop shop, Shop.Counter counter) {
        this.shop = shop;
        this.counter = counter;
    }

    /** Connects anew for each round, since the service drops connections that idle through long rounds of others. */
    @Override
    public List<Worker> workers() {
        close();
        connections = shop.connect(CONNECTIONS);
        return connections.stream()
                .<Worker>map(connection -> meter -> {
                    CompletableFuture<Void> done = new CompletableFuture<>();
                    sendNext(connection, meter, done);
                    done.join();
                })
                .toList();
    }

    private void sendNext(Connection connection, Meter meter, CompletableFuture<Void> done) {
        if (!meter.running()) {
            done.complete(null);
            return;
        }
        long startNanos = System.nanoTime();
        var unused = shop.order(connection, counter).whenComplete((status, failure) -> {
            if (failure != null) {
                done.completeExceptionally(failure);
            } else if (status != HTTP_OK) {
                done.completeExceptionally(new BenchmarkFailure("an order was answered with " + status));
            } else {
                meter.completed(startNanos);
                sendNext(connection, meter, done);
            }
        });
    }

    @Override
    public void check(long orders) {
        counter.check().accept(orders);
    }

    @Override
    public void close() {
        connections.forEach(Connection::close);
    }
}
