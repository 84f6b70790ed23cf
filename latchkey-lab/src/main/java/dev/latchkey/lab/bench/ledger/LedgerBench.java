package dev.latchkey.lab.bench.ledger;

import dev.latchkey.lab.bench.Harness;
import dev.latchkey.lab.bench.Load;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.TimedBenchmark;
import dev.latchkey.lab.bench.Trial;
import dev.latchkey.lab.bench.Workload;
import dev.latchkey.lab.cli.Labels;
import dev.latchkey.localredis.LocalRedis;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code latchkey bench ledger}. */
@Command(name = "ledger", description = "Measures the SQL ledger beside the stock engine, and the size of its H2 file.")
public final class LedgerBench extends TimedBenchmark {
    private static final int MANY_FOLLOWERS = 4;
    private static final int MAX_ORDERS = 5_000_000;

    enum Kind {
        RUSH,
        BACKLOG,
        H2,
        H2_FILE;

        @Override
        public String toString() {
            return Labels.of(this);
        }
    }

    @Option(
            names = "--workload",
            split = ",",
            paramLabel = "NAME",
            description = "Any of ${COMPLETION-CANDIDATES} (default: rush,backlog, which need PostgreSQL).")
    private Set<Kind> kinds = EnumSet.of(Kind.RUSH, Kind.BACKLOG);

    @Option(
            names = "--jdbc",
            paramLabel = "URL",
            description = "A PostgreSQL in which to create and drop schemas (default: start one).")
    private @Nullable String jdbcUrl;

    @Option(names = "--blocking", description = "Sell to 64 blocking buyers, in place of 512 orders in flight.")
    private boolean blocking;

    @Option(names = "--orders", paramLabel = "N", description = "Orders in each H2 file (default: ${DEFAULT-VALUE}).")
    private int orders = 100_000;

    LedgerBench() {
        super(/* rounds= */ 10, /* seconds= */ 0.6, /* warmUpSeconds= */ 3);
    }

    @Override
    protected Report measure(LocalRedis redis, Harness harness) throws InterruptedException {
        requireCount("--orders", orders, MAX_ORDERS);
        require(jdbcUrl == null || jdbcUrl.startsWith("jdbc:postgresql:"), "--jdbc must start with jdbc:postgresql:");
        if (jdbcUrl != null || !(kinds.contains(Kind.RUSH) || kinds.contains(Kind.BACKLOG))) {
            return measure(redis, harness, Optional.ofNullable(jdbcUrl));
        }
        Optional<Path> programs = LocalPostgresql.programs();
        require(programs.isPresent(), "PostgreSQL is not installed: give --jdbc, or --workload h2,h2-file");
        try (LocalPostgresql server = LocalPostgresql.start(programs.orElseThrow())) {
            return measure(redis, harness, Optional.of(server.url()));
        }
    }

    private Report measure(LocalRedis redis, Harness harness, Optional<String> url) throws InterruptedException {
        Load.boundMemory(redis);
        LedgerTrials postgresql =
                new LedgerTrials(redis, () -> Tables.onPostgresql(url.orElseThrow()), blocking, harness.round());
        LedgerTrials h2 =
                new LedgerTrials(redis, () -> Tables.onH2(TemporaryFolder.create()), blocking, harness.round());
        List<Workload> workloads = new ArrayList<>();
        if (kinds.contains(Kind.RUSH)) {
            workloads.add(rush(postgresql));
        }
        if (kinds.contains(Kind.BACKLOG)) {
            workloads.add(backlog(Kind.BACKLOG, "PostgreSQL", postgresql));
        }
        if (kinds.contains(Kind.H2)) {
            workloads.add(backlog(Kind.H2, "serve's H2 file", h2));
        }
        Report report = harness.run(List.of(redis), workloads);
        return kinds.contains(Kind.H2_FILE)
                ? report.with(List.of(new FileSize(redis, orders, this::progress).measure()))
                : report;
    }

    private Workload rush(LedgerTrials trials) {
        Map<String, Supplier<Trial>> contestants = new LinkedHashMap<>();
        contestants.put("ledger", () -> trials.recordedInRush(1));
        contestants.put("engine", trials::soldInRush);
        contestants.put("four-followers", () -> trials.recordedInRush(MANY_FOLLOWERS));
        return new Workload(
                Kind.RUSH.toString(),
                "orders recorded on PostgreSQL, and orders sold, while both go on at once with " + load(),
                contestants);
    }

    private Workload backlog(Kind kind, String database, LedgerTrials trials) {
        Map<String, Supplier<Trial>> contestants = new LinkedHashMap<>();
        contestants.put("ledger", () -> trials.draining(1));
        contestants.put("engine", trials::engine);
        contestants.put("four-followers", () -> trials.draining(MANY_FOLLOWERS));
        return new Workload(
                kind.toString(),
                "the ledger alone on a backlog, on " + database + ", and the engine alone with " + load(),
                contestants);
    }

    private String load() {
        return blocking ? Shop.BLOCKING_BUYERS + " blocking buyers" : Load.IN_FLIGHT + " orders in flight";
    }
}
