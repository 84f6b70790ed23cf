package dev.latchkey.lab.bench;

import static java.util.Objects.requireNonNull;

import dev.latchkey.localredis.LocalRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Takes one contestant through one workload. Every run, timed or not, ends with the check of its result. */
final class Runner implements AutoCloseable {
    private final String workload;
    private final String contestant;
    private final List<LocalRedis> servers;
    private final Trial trial;
    private final List<Round> timedRounds = new ArrayList<>();
    private long operations;
    private long timedCommands;

    Runner(Workload workload, String contestant, List<LocalRedis> servers) {
        this.workload = workload.name();
        this.contestant = contestant;
        this.servers = servers;
        this.trial = requireNonNull(workload.contestants().get(contestant)).get();
    }

    Round run(Duration length) throws InterruptedException {
        try {
            Round round = Round.run(trial.workers().get(), length);
            operations += round.operations();
            trial.check().accept(operations);
            return round;
        } catch (BenchmarkFailure e) {
            throw new BenchmarkFailure(this + ": " + e.getMessage(), e);
        }
    }

    Round runTimed(Duration length) throws InterruptedException {
        long commandsBefore = commandsRun();
        Round round = run(length);
        timedCommands += commandsRun() - commandsBefore;
        timedRounds.add(round);
        return round;
    }

    /** Returns how many commands the servers have run, inside scripts and out. */
    private long commandsRun() {
        return servers.stream()
                .mapToLong(server -> Long.parseLong(server.info("stats").get("total_commands_processed")))
                .sum();
    }

    Result result() {
        return Result.of(workload, contestant, timedRounds, timedCommands);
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
