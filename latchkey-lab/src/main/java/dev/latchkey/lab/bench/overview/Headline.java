package dev.latchkey.lab.bench.overview;

import static java.util.Objects.requireNonNull;

import dev.latchkey.lab.bench.Ratio;
import dev.latchkey.lab.bench.Report;
import dev.latchkey.lab.bench.Result;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One thing that users do, and where a report has its figures.
 *
 * @param ours the contestant whose rate is shown
 * @param peers whether the workload's other libraries and recipes do the same job on the same kind of server
 * @param ceiling the contestant that does only part of the job, or empty for none
 */
record Headline(String use, String command, String workload, String ours, boolean peers, String ceiling) {
    static final List<Headline> ALL = List.of(
            of("64 threads on one lock", "lock", "hot").under("jvm-lock"),
            of("64 threads on one lock, fixed lease", "lock", "hot-fixed").under("renewed"),
            of("64 threads on one lock, no I/O inside", "lock", "empty"),
            of("8 clients of one thread on one lock", "lock", "spread"),
            of("64 threads, each on its own lock", "lock", "own"),
            of("one thread locking", "lock", "alone"),
            of("64 threads on a read-write lock", "lock", "read-heavy").under("jvm-lock"),
            of("64 threads on a semaphore of 4", "lock", "semaphore").under("jvm-lock"),
            of("64 buyers of one SKU", "stock", "blocking"),
            variant("64 buyers, with a replica", "stock", "blocking", "latchkey-replica"),
            variant("64 buyers, appendfsync always", "stock", "blocking", "latchkey-fsync"),
            of("512 orders in flight", "stock", "async"),
            variant("512 in flight, with a replica", "stock", "async", "latchkey-replica"),
            variant("512 in flight, appendfsync always", "stock", "async", "latchkey-fsync"),
            of("512 in flight, sold out", "stock", "sold-out"),
            of("one buyer", "stock", "alone"),
            ledger("the ledger on PostgreSQL, in a rush", "rush"),
            ledger("the ledger on PostgreSQL, catching up", "backlog"),
            of("orders over HTTP, 64 connections", "http", "http").under("constant"),
            variant("orders over HTTP, 2,560 connections", "http", "http", "latchkey-2560"));

    private static final String REDISSON = "redisson";

    private static final Map<String, String> OTHER_PEERS = Map.of(
            "redisson-fair", "Redisson's fair lock",
            "spring-spin", "Spring's spin lock",
            "spring-pubsub", "Spring's pub/sub lock",
            "setnx", "SET NX",
            "bare", "a bare script");

    private static final Map<String, String> CEILINGS = Map.of(
            "jvm-lock", "an in-JVM lock",
            "renewed", "our lock()",
            "latchkey", "the plain case",
            "engine", "the stock engine",
            "constant", "a constant answer");

    /** Our rate over that of the contestant so named. */
    record Beside(String name, Ratio ratio) {}

    /** A headline's figures, all from one run. */
    record Measured(
            Headline headline,
            double rate,
            Optional<Beside> redisson,
            Optional<Beside> fastestOtherPeer,
            Optional<Beside> ceiling) {}

    private static Headline of(String use, String command, String workload) {
        return new Headline(use, command, workload, "latchkey", /* peers= */ true, "");
    }

    private static Headline variant(String use, String command, String workload, String ours) {
        return new Headline(use, command, workload, ours, /* peers= */ false, "latchkey");
    }

    private static Headline ledger(String use, String workload) {
        return new Headline(use, "ledger", workload, "ledger", /* peers= */ false, "engine");
    }

    private Headline under(String contestant) {
        return new Headline(use, command, workload, ours, peers, contestant);
    }

    /** Returns the figures from the last of these reports that has them. */
    Optional<Measured> in(List<Report> reports) {
        return reports.stream()
                .filter(report -> report.command().equals(command))
                .flatMap(report -> report.workloads().stream())
                .filter(comparison -> comparison.name().equals(workload))
                .flatMap(comparison -> among(comparison.results()))
                .reduce((earlier, later) -> later);
    }

    private Stream<Measured> among(List<Result> results) {
        List<Result> rivals = peers ? results : List.of();
        List<Result> ceilings = results.stream()
                .filter(each -> each.contestant().equals(ceiling))
                .toList();
        return results.stream()
                .filter(each -> each.contestant().equals(ours))
                .map(result -> new Measured(
                        this,
                        result.operationsPerSecond(),
                        besideFastest(result, rivals, Map.of(REDISSON, "Redisson")),
                        besideFastest(result, rivals, OTHER_PEERS),
                        besideFastest(result, ceilings, CEILINGS)));
    }

    private static Optional<Beside> besideFastest(Result ours, List<Result> others, Map<String, String> names) {
        return others.stream()
                .filter(other -> names.containsKey(other.contestant()))
                .max(Comparator.comparingDouble(Result::operationsPerSecond))
                .map(other -> new Beside(requireNonNull(names.get(other.contestant())), Ratio.of(ours, other)));
    }
}
