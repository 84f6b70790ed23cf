package dev.latchkey.lab.bench.stock;

import dev.latchkey.Latchkey;
import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.LocalSentinels;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Connects each contestant to its kind of server.
 *
 * @param plain has no replica, and writes nothing to disk
 * @param replicated a primary and a replica, which write nothing to disk
 * @param durable has {@code appendfsync always}
 */
record StockServers(LocalRedis plain, LocalSentinels replicated, LocalRedis durable) {
    /** Bounds the memory of a run, however many rounds it has. */
    private static final long ORDERS_PER_SALE = 500_000;

    /** The Sentinels must not take a primary that is short of CPU for a dead one. */
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(30);

    static LocalSentinels startReplicated() {
        return LocalSentinels.builder()
                .failureTimeout(FAILURE_TIMEOUT)
                .config("appendonly", "no")
                .start();
    }

    static LocalRedis startDurable() {
        return LocalRedis.builder()
                .config("appendonly", "yes")
                .config("appendfsync", "always")
                .start();
    }

    List<LocalRedis> all() {
        List<LocalRedis> all = new ArrayList<>(List.of(plain, durable));
        all.addAll(replicated.servers());
        return all;
    }

    Trial connect(StockWorkload workload, StockContestant contestant) {
        String url = plain.url();
        return switch (contestant) {
            case LATCHKEY -> latchkey(workload, url);
            case LATCHKEY_REPLICA -> expectingWaits(latchkey(workload, replicated.url()), replicated.primary());
            case LATCHKEY_FSYNC -> latchkey(workload, durable.url());
            case BARE -> StockTrials.of(workload, StockClient.bare(url, workload.units));
            case REDISSON -> StockTrials.of(workload, StockClient.redisson(url, workload.units));
        };
    }

    private static Trial latchkey(StockWorkload workload, String url) {
        return StockTrials.onChangingSales(workload, Latchkey.connect(url), ORDERS_PER_SALE);
    }

    /** By default Latchkey goes on without a replica that stops answering, which would flatter this contestant. */
    private static Trial expectingWaits(Trial trial, LocalRedis primary) {
        AtomicReference<String> waitsBefore = new AtomicReference<>();
        return new Trial(
                () -> {
                    waitsBefore.set(waits(primary));
                    return trial.workers().get();
                },
                orders -> {
                    if (waits(primary).equals(waitsBefore.get())) {
                        throw new BenchmarkFailure("no order of the round waited for the replica");
                    }
                    trial.check().accept(orders);
                },
                trial.disconnect());
    }

    private static String waits(LocalRedis primary) {
        return primary.info("commandstats").getOrDefault("cmdstat_wait", "");
    }
}
