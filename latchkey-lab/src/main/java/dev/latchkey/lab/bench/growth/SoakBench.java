package dev.latchkey.lab.bench.growth;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.Benchmark;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Sale;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench soak}. */
@Command(
        name = "soak",
        description = "Repeats locking and selling under ever new names, and watches the heap and the keys.")
public final class SoakBench extends Benchmark {
    private static final int MAX_SECONDS = 86_400;
    private static final int SAMPLES = 5;
    private static final int PER_CYCLE = 1_000;
    private static final Duration CYCLE = Duration.ofSeconds(1);
    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final double BYTES_PER_MEGABYTE = 1e6;

    @Option(names = "--seconds", paramLabel = "S", description = "Length of the run (default: ${DEFAULT-VALUE}).")
    private int seconds = 900;

    private int cycles;

    @Override
    protected Report measure(LocalRedis redis) throws InterruptedException {
        requireCount("--seconds", seconds, MAX_SECONDS);
        List<Report.Row> rows = new ArrayList<>();
        try (Latchkey east = Latchkey.connect(redis.url());
                Latchkey west = Latchkey.connect(redis.url())) {
            Lease standing = east.lock("standing").acquire(WAIT);
            long startNanos = System.nanoTime();
            for (int sample = 1; sample <= SAMPLES; sample++) {
                Duration due = Duration.ofSeconds(seconds).multipliedBy(sample).dividedBy(SAMPLES);
                while (since(startNanos).compareTo(due) < 0) {
                    cycle(List.of(east, west));
                    Thread.sleep(Math.max(
                            0,
                            CYCLE.multipliedBy(cycles).minus(since(startNanos)).toMillis()));
                }
                rows.add(row(since(startNanos), Footprint.of(redis)));
                progress("sample " + sample + " of " + SAMPLES);
            }
            BenchmarkFailure.expect("leases that lasted the run", 1, standing.isValid() ? 1 : 0);
            standing.close();
        }
        List<String> headings = List.of("seconds", "cycles", "heap MB", "Redis MB", "keys", "threads", "connections");
        return Report.of(redis, List.of(new Report.Series("Two clients on one server.", headings, rows)));
    }

    /** Locks new names, contends for one, and takes a sale from creation to purge, with holds that expire. */
    private void cycle(List<Latchkey> clients) throws InterruptedException {
        String name = "cycle-" + cycles++;
        Load.repeat(
                2 * PER_CYCLE,
                number -> clients.get(number % clients.size())
                        .lock(number < PER_CYCLE ? name + ":" + number : name)
                        .acquireAsync(WAIT)
                        .thenAccept(Lease::close));
        Sale sale = Load.newSale(clients.get(0), name, 2L * PER_CYCLE);
        Load.sell(sale, PER_CYCLE);
        Load.repeat(PER_CYCLE, number -> sale.reserveAsync(Load.order(PER_CYCLE + number), Duration.ofMillis(1)));
        sale.end();
        sale.purge();
    }

    private Report.Row row(Duration elapsed, Footprint now) {
        return Report.Row.of(
                Long.toString(elapsed.toSeconds()),
                cycles,
                now.heapBytes() / BYTES_PER_MEGABYTE,
                now.redisBytes() / BYTES_PER_MEGABYTE,
                (double) now.keys(),
                (double) now.threads(),
                (double) now.connections());
    }

    private static Duration since(long startNanos) {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }
}
