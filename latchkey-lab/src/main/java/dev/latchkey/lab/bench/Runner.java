package dev.latchkey.lab.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Takes one contestant through one workload. Every run, timed or not, ends with the check of its result. */
final class Runner implements AutoCloseable {
    private final String workload;
    private final String contestant;
    private final CommandCounter commands;
    private final Trial trial;
    private final List<Round> timedRounds = new ArrayList<>();
    private long operations;
    private long timedCommands;
    private double fractionSent;

    Runner(Workload workload, Workload.Entry entry, CommandCounter commands) {
        this.workload = workload.name();
        this.contestant = entry.contestant();
        this.commands = commands;
        this.trial = entry.connect().get();
    }

    Round run(Duration length) throws InterruptedException {
        try {
            Round round = Round.run(trial.workers(), length);
            operations += round.operations();
            trial.check(operations);
            return round;
        } catch (BenchmarkFailure e) {
            throw new BenchmarkFailure(this + ": " + e.getMessage(), e);
        }
    }

    void sampleCommands(Duration length) throws InterruptedException {
        fractionSent = commands.fractionSent(() -> run(length));
    }

    Round runTimed(Duration length) throws InterruptedException {
        long commandsBefore = commands.total();
        Round round = run(length);
        timedCommands += commands.total() - commandsBefore;
        timedRounds.add(round);
        return round;
    }

    Result result() {
        long timedOperations = timedRounds.stream().mapToLong(Round::operations).sum();
        double commandsRun = (double) timedCommands / Math.max(1, timedOperations);
        return Result.of(workload, contestant, timedRounds, commandsRun, fractionSent);
    }

    @Override
    public void close() {
        trial.close();
    }

    @Override
    public String toString() {
        return contestant + " on " + workload;
    }
}
