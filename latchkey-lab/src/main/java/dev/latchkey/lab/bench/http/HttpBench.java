package dev.latchkey.lab.bench.http;

import static dev.latchkey.lab.bench.http.HttpTrials.CONNECTIONS;
import static dev.latchkey.lab.bench.http.HttpTrials.RUSH;

import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench http}. */
@Command(name = "http", description = "Measures orders through the HTTP service, and then overloads it.")
public final class HttpBench extends TimedBenchmark {
    private static final int MAX_OVERLOAD_SECONDS = 60;

    @Option(
            names = "--overload-seconds",
            paramLabel = "S",
            description = "Length of each of the three loads at the end (default: ${DEFAULT-VALUE}).")
    private int overloadSeconds = 3;

    HttpBench() {
        super(/* rounds= */ 16, /* seconds= */ 0.3, /* warmUpSeconds= */ 15);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        requireCount("--overload-seconds", overloadSeconds, MAX_OVERLOAD_SECONDS);
        Load.boundMemory(redis);
        try (Service service = new Service(redis)) {
            Map<String, Supplier<Trial>> trials = new LinkedHashMap<>();
            trials.put("latchkey", () -> HttpTrials.of(service.latchkey(), CONNECTIONS));
            trials.put("constant", () -> HttpTrials.of(service.constant(), CONNECTIONS));
            trials.put("redisson", () -> HttpTrials.of(service.redisson(), CONNECTIONS));
            trials.put("latchkey-" + RUSH, () -> HttpTrials.of(service.latchkey(), RUSH));
            var orders = new Workload("http", CONNECTIONS + " connections from another process, or 2,560", trials);
            Report rates = harness.run(List.of(redis), List.of(orders));
            progress("overloading");
            return rates.with(List.of(new Overload(service, redis, Duration.ofSeconds(overloadSeconds)).run()));
        }
    }
}
