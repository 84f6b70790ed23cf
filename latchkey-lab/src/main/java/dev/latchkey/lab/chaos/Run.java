package dev.latchkey.lab.chaos;

import dev.latchkey.LatchkeyException;
import dev.latchkey.lab.chaos.Saboteur.Damage;
import dev.latchkey.lab.chaos.Schedule.Step;
import dev.latchkey.lab.chaos.check.Fault;
import dev.latchkey.lab.chaos.check.History;
import dev.latchkey.lab.chaos.check.Progress;
import dev.latchkey.lab.chaos.check.Stop;
import dev.latchkey.lab.chaos.client.Assignment;
import dev.latchkey.lab.chaos.client.Message;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Records one round, on servers and clients of its own. Each fault or pair is healed, the sale is recovered if it has
 * stopped, and the clients work again, before the next.
 */
final class Run {
    /** A second stop is already a violation, so the round ends if the sale goes on stopping. */
    private static final int MAX_STOPS = 3;

    private final Stage stage;
    private final Consumer<String> log;
    private final List<Fault> faults = new ArrayList<>();

    private Run(Stage stage, Consumer<String> log) {
        this.stage = stage;
        this.log = log;
    }

    static History record(Plan plan, Schedule schedule, Duration length, Consumer<String> log)
            throws InterruptedException {
        Journal journal = new Journal();
        try (Servers servers = Servers.start(plan.topology());
                Operator operator = new Operator(plan, servers, journal)) {
            operator.openSale();
            List<Fault> faults;
            try (Fleet fleet = new Fleet(plan, servers, journal)) {
                faults = new Run(new Stage(plan, servers, fleet, operator, journal), log).strike(schedule, length);
            }
            return journal.history(faults, operator.audit());
        }
    }

    private List<Fault> strike(Schedule schedule, Duration length) throws InterruptedException {
        stage.fleet().awaitReady(Fleet.SIZE);
        boolean working = settle(List.of(), Damage.NONE, System.nanoTime());
        long firstNanos = System.nanoTime();
        while (working && System.nanoTime() - firstNanos < length.toNanos()) {
            Step step = schedule.next();
            try {
                working = strike(step);
            } catch (IllegalStateException | UncheckedIOException | LatchkeyException e) {
                throw new IllegalStateException(
                        "during " + step.both().map(Step::kind).toList() + ": " + e.getMessage(), e);
            }
        }
        return faults;
    }

    private boolean strike(Step step) throws InterruptedException {
        boolean needsAll = step.kind() == FaultKind.KILL_CLIENT
                || (step.kind().hitsHolder() && step.second().isPresent());
        List<Client> clients = stage.fleet().awaitReady(needsAll ? Fleet.SIZE : 2);
        long faultNanos = System.nanoTime();
        Damage damage = Saboteur.strike(step, stage, clients);
        boolean working = settle(step.both().toList(), damage, faultNanos);
        Fault fault = faults.get(faults.size() - 1);
        long originNanos = stage.journal().startNanos;
        log.accept(Timeline.line(faultNanos - originNanos, fault.name() + ": " + fault.target()));
        fault.stops()
                .forEach(stop -> log.accept(Timeline.line(stop.endNanos() - originNanos, Timeline.describe(stop))));
        for (Step lossy : step.both().filter(each -> each.kind().losesData()).toList()) {
            // The buyers come back for any unit that the fault has put on sale again.
            lossy.client(stage.fleet().awaitReady(2)).ask(Message.RUSH, Assignment.rushSku(lossy.number()));
        }
        if (step.both().anyMatch(each -> each.kind() == FaultKind.CRASH_TO_SNAPSHOT)) {
            stage.servers().restoreAppendOnlyFiles();
        }
        return working;
    }

    /** Waits for progress, lets the operator reopen a sale that has stopped, and returns whether progress resumed. */
    private boolean settle(List<Step> steps, Damage damage, long faultNanos) throws InterruptedException {
        List<String> clients =
                stage.fleet().awaitReady(2).stream().map(Client::name).toList();
        List<Stop> stops = new ArrayList<>();
        long healedNanos;
        boolean working;
        while (true) {
            healedNanos = System.nanoTime();
            // The operator comes only once every client has met the stop, and so has said what it knows.
            working = stage.journal()
                    .await(
                            healedNanos,
                            operations -> Progress.allStopped(operations, clients)
                                    || Progress.missing(operations, clients, Assignment.LOCKS)
                                            .isEmpty());
            Optional<String> reason = stage.operator().reasonForStop();
            if (reason.isEmpty() || stops.size() == MAX_STOPS) {
                working &= reason.isEmpty();
                break;
            }
            stops.add(stage.operator().reopen(reason.get()));
        }
        faults.add(new Fault(
                steps.stream().map(step -> step.kind().toString()).toList(),
                damage.target(),
                faultNanos,
                healedNanos,
                System.nanoTime(),
                clients,
                steps.stream().anyMatch(step -> step.kind().fillsMemory()),
                damage.losses(),
                stops));
        return working;
    }
}
