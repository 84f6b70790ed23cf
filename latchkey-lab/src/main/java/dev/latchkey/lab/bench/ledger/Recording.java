package dev.latchkey.lab.bench.ledger;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Subscription;
import java.util.List;
import java.util.stream.Stream;

/** Followers of one shop's sale, each with a client of its own as on separate servers, and the tables that they share. */
final class Recording implements AutoCloseable {
    private final Shop shop;
    private final Tables tables;
    private final List<Latchkey> clients;
    private List<Subscription> following = List.of();

    Recording(LocalRedis redis, Shop shop, Tables tables, int followers) {
        this.shop = shop;
        this.tables = tables;
        clients = Stream.generate(() -> Latchkey.connect(redis.url()))
                .limit(followers)
                .toList();
        catchUp();
    }

    void start() {
        following = clients.stream()
                .map(client -> tables.ledger().follow(client.sale(shop.sale().name())))
                .toList();
    }

    void stop() {
        following.forEach(Subscription::close);
        following = List.of();
    }

    long recorded() {
        return tables.recorded();
    }

    /** Checks the rows so far, and returns how many orders are still to be recorded. */
    long backlog() {
        tables.check();
        return shop.sold() - tables.recorded();
    }

    /** Records the rest, and fails the benchmark unless the tables then have every order once. */
    void catchUp() {
        tables.ledger().catchUp(shop.sale());
        BenchmarkFailure.expect("unrecorded orders", 0, backlog());
    }

    @Override
    public void close() {
        stop();
        try (shop;
                tables) {
            clients.forEach(Latchkey::close);
            tables.checkWithLines();
        }
    }
}
