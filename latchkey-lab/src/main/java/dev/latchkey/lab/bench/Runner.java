package dev.latchkey.lab.bench;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Takes one contestant through one workload. Every run, timed or not, ends with the check of its result. */
final class Runner implements AutoCloseable {
    private final String workload;
    private final String contestant;
    private final Servers servers;
    private final Trial trial;
    private final List<Round> timedRounds = new ArrayList<>();
    private List<Round> roundsForWaits = timedRounds;
    private Servers.Usage timedUsage = Servers.Usage.NONE;
    private long operations;

    Runner(Workload workload, String contestant, Servers servers) {
        this.workload = workload.name();
        this.contestant = contestant;
        this.servers = servers;
        this.trial = requireNonNull(workload.contestants().get(contestant)).get();
    }

    void runUntimed(Duration length) throws InterruptedException {
        run(length, (round, usage) -> {});
    }

    Round runTimed(Duration length) throws InterruptedException {
        return run(length, (round, usage) -> {
            timedRounds.add(round);
            timedUsage = timedUsage.plus(usage);
        });
    }

    /** Runs the round that the waits and shares then come from. */
    void runLong(Duration length) throws InterruptedException {
        run(length, (round, usage) -> roundsForWaits = List.of(round));
    }

    private Round run(Duration length, BiConsumer<Round, Servers.Usage> record) throws InterruptedException {
        try {
            servers.awaitIdle();
            List<Worker> workers = trial.workers().get();
            Servers.Usage before = servers.usage();
            Round round = Round.run(workers, length);
            record.accept(round, servers.usage().minus(before));
            operations += round.operations();
            trial.check().accept(operations);
            return round;
        } catch (BenchmarkFailure e) {
            throw new BenchmarkFailure(this + ": " + e.getMessage(), e);
        }
    }

    String contestant() {
        return contestant;
    }

    Result result() {
        return Result.of(workload, contestant, timedRounds, roundsForWaits, timedUsage);
    }

    @Override
    public void close() {
        trial.disconnect().run();
    }

    @Override
    public String toString() {
        return contestant + " on " + workload;
    }
}
