package dev.latchkey.lab.chaos;

import dev.latchkey.lab.chaos.check.Fault;
import dev.latchkey.lab.chaos.check.History;
import dev.latchkey.lab.chaos.check.Progress;
import dev.latchkey.lab.chaos.client.Assignment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Records one history. Faults come one at a time: each is healed, and the clients work again, before the next. */
final class Run {
    /** What the history calls the calm before the first fault and after the last. */
    static final String CALM = "calm";

    private final Plan plan;
    private final Servers servers;
    private final Consumer<String> log;
    private final Journal journal = new Journal();
    private final List<Fault> faults = new ArrayList<>();
    private final long startNanos = System.nanoTime();
    private long inStepNanos = startNanos;
    private Set<String> lineage = Set.of();

    private Run(Plan plan, Servers servers, Consumer<String> log) {
        this.plan = plan;
        this.servers = servers;
        this.log = log;
    }

    static History record(Plan plan, Consumer<String> log) throws InterruptedException {
        try (Servers servers = Servers.start(plan.topology())) {
            return new Run(plan, servers, log).record();
        }
    }

    private History record() throws InterruptedException {
        try (Fleet fleet = new Fleet(plan, servers, journal)) {
            Shelves.fill(servers);
            servers.group().awaitHealthy();
            lineage = servers.lineage();
            List<String> keys = keysInUse();
            fleet.awaitReady(Fleet.SIZE);
            boolean working = recover(fleet, CALM, "", System.nanoTime());
            Schedule schedule = new Schedule(plan.kinds(), plan.seed());
            long firstNanos = System.nanoTime();
            while (working && System.nanoTime() - firstNanos < plan.duration().toNanos()) {
                Schedule.Step step = schedule.next();
                List<Client> clients = fleet.awaitReady(step.kind() == FaultKind.KILL_CLIENT ? Fleet.SIZE : 2);
                long faultNanos = System.nanoTime();
                String target = new Saboteur(step, servers, keys, fleet, clients, journal).strike();
                log.accept(Timeline.line(faultNanos - startNanos, step.kind() + " " + target));
                working = recover(fleet, step.kind().toString(), target, faultNanos);
            }
        }
        note(CALM, "", System.nanoTime(), List.of());
        return new History(startNanos, Assignment.LOCKS, journal.operations(), faults, Shelves.audit(servers));
    }

    private List<String> keysInUse() {
        Stream<String> sale = servers.group().servers().stream()
                .flatMap(server ->
                        server.call("KEYS", "*" + Assignment.SALE + "*").lines())
                .sorted()
                .limit(1);
        Stream<String> locks = Assignment.LOCKS.stream()
                .flatMap(lock -> Stream.of(Saboteur.LOCK_PREFIX + lock, Assignment.valueOf(lock)));
        return Stream.concat(sale, locks).toList();
    }

    /** Returns whether progress resumed. */
    private boolean recover(Fleet fleet, String kind, String target, long faultNanos) throws InterruptedException {
        return note(
                kind,
                target,
                faultNanos,
                fleet.awaitReady(2).stream().map(Client::name).toList());
    }

    private boolean note(String kind, String target, long faultNanos, List<String> clients)
            throws InterruptedException {
        long askedNanos = System.nanoTime();
        servers.group().awaitHealthy();
        Set<String> newLineage = servers.lineage();
        long healedNanos = System.nanoTime();
        boolean working = journal.await(
                healedNanos,
                operations ->
                        Progress.missing(operations, clients, Assignment.LOCKS).isEmpty());
        faults.add(new Fault(
                kind,
                target,
                inStepNanos,
                faultNanos,
                healedNanos,
                System.nanoTime(),
                !newLineage.equals(lineage),
                clients));
        inStepNanos = askedNanos;
        lineage = newLineage;
        return working;
    }
}
