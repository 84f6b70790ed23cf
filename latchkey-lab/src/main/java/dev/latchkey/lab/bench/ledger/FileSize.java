package dev.latchkey.lab.bench.ledger;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.stock.Order;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** The size of {@code serve}'s H2 file while it records a rush. H2 compacts a file as it closes, so it is measured open. */
record FileSize(LocalRedis redis, int orders, Consumer<String> progress) {
    /** A ledger that keeps up makes small commits, and one with a backlog large ones. */
    private static final List<Integer> ORDERS_IN_A_COMMIT = List.of(50, 2_500);

    Report.Series measure() {
        List<Report.Row> rows = new ArrayList<>();
        rows.add(row("in sequence", Load::order));
        rows.add(row("random UUIDs", unused -> Order.of(randomId(), randomId(), Load.SKU, 1)));
        List<String> headings = new ArrayList<>(List.of("ids"));
        ORDERS_IN_A_COMMIT.forEach(count -> headings.add(String.format(Locale.ROOT, "%,d orders a commit", count)));
        return new Report.Series(
                String.format(
                        Locale.ROOT, "Bytes per order of the H2 file at its largest, in a rush of %,d orders.", orders),
                headings,
                rows);
    }

    private static String randomId() {
        return UUID.randomUUID().toString();
    }

    private Report.Row row(String ids, LongFunction<Order> newOrder) {
        List<Double> bytes = new ArrayList<>();
        for (int inACommit : ORDERS_IN_A_COMMIT) {
            bytes.add((double) largestBytes(newOrder, inACommit) / orders);
            progress.accept("measured the H2 file with ids " + ids + ", " + inACommit + " orders a commit");
        }
        return new Report.Row(ids, bytes);
    }

    private long largestBytes(LongFunction<Order> newOrder, int inACommit) {
        TemporaryFolder folder = TemporaryFolder.create();
        File file = folder.path().resolve("ledger.mv.db").toFile();
        long largest = 0;
        try (Tables tables = Tables.onH2(folder);
                Shop shop = new Shop(redis, newOrder)) {
            for (int sold = 0; sold < orders; sold += inACommit) {
                shop.sell(Math.min(inACommit, orders - sold));
                tables.ledger().catchUp(shop.sale());
                largest = Math.max(largest, file.length());
            }
            BenchmarkFailure.expect("recorded orders", shop.sold(), tables.recorded());
            tables.checkWithLines();
        }
        return largest;
    }
}
