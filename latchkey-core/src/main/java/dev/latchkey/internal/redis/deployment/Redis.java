package dev.latchkey.internal.redis.deployment;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Incarnation;
import dev.latchkey.internal.redis.Routes;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.ServerKeys;
import dev.latchkey.internal.redis.Slots;
import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Discovery;
import dev.latchkey.internal.redis.topology.Endpoints;
import dev.latchkey.internal.redis.topology.LazyDiscovery;
import dev.latchkey.internal.redis.topology.Topology;
import dev.latchkey.internal.redis.topology.TopologySource;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One client's connections to one Redis deployment. They follow its primaries, and closing it closes them all. */
public final class Redis implements AutoCloseable {
    private static final Script PING = Script.beside(Redis.class, "ping.lua");

    private final TopologySource topology;
    private final Runnable closeDriver;
    private final Scheduler scheduler;
    private final ServerExaminer examiner;
    private final ScriptRunner main;
    private final List<ScriptRunner> runners = new CopyOnWriteArrayList<>();
    private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();

    private final Map<Server, PrimaryMonitor> monitors = new ConcurrentHashMap<>();
    private final List<Runnable> changeListeners = new CopyOnWriteArrayList<>();
    private final AtomicBoolean announcementDue = new AtomicBoolean();
    private final CompletableFuture<Set<Server>> firstPrimaries = new CompletableFuture<>();
    private volatile boolean closed;

    private Redis(
            TopologySource topology,
            Runnable closeDriver,
            Scheduler scheduler,
            Duration timeout,
            Safeguards safeguards) {
        this.topology = topology;
        this.closeDriver = closeDriver;
        this.scheduler = scheduler;
        this.examiner = new ServerExaminer(topology, scheduler, safeguards, this::onNewIncarnation);
        this.main = newRunner(timeout);
    }

    /** Connects, or closes the endpoints and throws an exception that names the cause. A cluster may have a shard down. */
    public static Redis connect(Endpoints endpoints, Scheduler scheduler, Duration timeout, Safeguards safeguards) {
        Topology found;
        try {
            found = new Discovery(endpoints, scheduler, timeout).discover();
        } catch (RuntimeException e) {
            endpoints.close();
            throw e;
        }
        Redis redis = start(() -> found, endpoints::close, scheduler, timeout, safeguards);
        try {
            redis.awaitConnection();
            return redis;
        } catch (RuntimeException e) {
            redis.close();
            throw e;
        }
    }

    /** Returns at once, and connects in the background. Until that has worked, calls fail as they do in an outage. */
    public static Redis connectLazily(
            Endpoints endpoints, Scheduler scheduler, Duration timeout, Safeguards safeguards) {
        TopologySource topology = new LazyDiscovery(new Discovery(endpoints, scheduler, timeout));
        return start(topology, endpoints::close, scheduler, timeout, safeguards);
    }

    /** Starts to connect to the primaries and to follow them, without blocking. The task is the last step of closing. */
    public static Redis start(
            TopologySource topology,
            Runnable closeDriver,
            Scheduler scheduler,
            Duration timeout,
            Safeguards safeguards) {
        Redis redis = new Redis(topology, closeDriver, scheduler, timeout, safeguards);
        redis.followPrimaries();
        topology.watch(redis::followPrimaries);
        return redis;
    }

    /** Waits for the first primary to be connected or to refuse. In a cluster, all may be out of reach for now. */
    private void awaitConnection() {
        CompletableFuture<Optional<Failure>> first = new CompletableFuture<>();
        CompletableFuture<?>[] dials = firstPrimaries.getNow(Set.of()).stream()
                .map(primary -> main.routes().connectionTo(primary).get().handle((open, error) -> {
                    Optional<Failure> failure =
                            Optional.ofNullable(error).map(e -> ErrorTranslator.ofDial(primary.name(), e));
                    boolean down = failure.isPresent() && failure.get().kind() == Failure.Kind.UNAVAILABLE;
                    return !(down && topology.get().sharding().isCluster()) && first.complete(failure);
                }))
                .toArray(CompletableFuture<?>[]::new);
        var unused = CompletableFuture.allOf(dials).thenRun(() -> first.complete(Optional.empty()));
        first.join().ifPresent(failure -> {
            throw failure.toException();
        });
    }

    /** Waits, for the timeout of a call at most, until the primaries are known. */
    private void awaitDiscovery() {
        var unused = firstPrimaries
                .copy()
                .completeOnTimeout(Set.of(), main.timeout().toNanos(), NANOSECONDS)
                .join();
        topology.get().undiscovered().ifPresent(failure -> {
            throw (closed ? Failure.CLOSED : failure).toException();
        });
    }

    /** Returns the present primaries, sorted by name. */
    public List<Server> primaries() {
        awaitDiscovery();
        return topology.get().primaries().stream()
                .sorted(Comparator.comparing(Server::name))
                .toList();
    }

    /** Runs an empty script on each primary, with the replicas' acknowledgement, or throws. */
    public void ping() {
        for (int slot : slotOfEachPrimary()) {
            var unused = main.await(
                    new Call(PING, slot).key(ServerKeys.witness(slot)).acknowledged());
        }
    }

    /** Returns one slot of each primary, by which a call reaches it. */
    public List<Integer> slotOfEachPrimary() {
        awaitDiscovery();
        Set<Server> seen = new HashSet<>();
        return IntStream.range(0, Slots.COUNT)
                .filter(slot -> seen.add(topology.get().primaryOf(slot)))
                .boxed()
                .toList();
    }

    /** Returns the runner for ordinary calls. */
    public ScriptRunner main() {
        return main;
    }

    /** Returns a further runner, whose connections open in the background. */
    public ScriptRunner newRunner(Duration timeout) {
        ScriptRunner runner = new ScriptRunner(new Routes(examiner, topology, scheduler, timeout));
        runners.add(runner);
        runner.routes().followPrimaries();
        return runner;
    }

    /** Subscribes to a channel, in the background. */
    public Subscriber subscribe(String channel, Consumer<String> listener) {
        Subscriber subscriber = new Subscriber(topology, scheduler, main.timeout(), channel, listener);
        subscribers.add(subscriber);
        subscriber.start();
        return subscriber;
    }

    /**
     * Runs the task, on the timer's thread, whenever a server may have forgotten something: after a restart, a promotion
     * or a change of primary, and when one begins to evict. By then no connection leads to its predecessor.
     */
    public void onServerChange(Runnable task) {
        changeListeners.add(task);
    }

    /** Returns the primaries whose writes count without replicas, although they have had some. */
    public List<String> unreplicated() {
        return examiner.primaries().stream()
                .filter(primary -> primary.replicas().isUnreplicated())
                .map(primary -> primary.server().name())
                .sorted()
                .toList();
    }

    /** Returns a sentence for each protection that some primary rules out. */
    public List<String> missingProtections() {
        return examiner.primaries().stream()
                .flatMap(primary -> primary.missingProtections().stream())
                .sorted()
                .toList();
    }

    private void onNewIncarnation(Incarnation incarnation, boolean atSameAddress) {
        if (atSameAddress) {
            runners.forEach(runner -> runner.routes().dropPredecessorOf(incarnation));
            Optional.ofNullable(monitors.get(incarnation.server()))
                    .ifPresent(monitor -> monitor.dropPredecessorOf(incarnation));
        }
        if (!incarnation.info().isReplica()
                && (atSameAddress || !firstPrimaries.getNow(Set.of()).contains(incarnation.server()))) {
            announceChange();
        }
    }

    private void announceChange() {
        if (!changeListeners.isEmpty() && announcementDue.compareAndSet(false, true)) {
            scheduler.after(0, () -> {
                announcementDue.set(false);
                changeListeners.forEach(Runnable::run);
            });
        }
    }

    private void followPrimaries() {
        Topology present = topology.get();
        if (present.undiscovered().isEmpty()) {
            firstPrimaries.complete(present.primaries());
        }
        runners.forEach(runner -> runner.routes().followPrimaries());
        subscribers.forEach(Subscriber::followPrimaries);
        Set<Server> primaries = topology.get().primaries();
        for (Server monitored : List.copyOf(monitors.keySet())) {
            PrimaryMonitor former = primaries.contains(monitored) ? null : monitors.remove(monitored);
            if (former != null) {
                var unused = former.close();
                announceChange();
            }
        }
        primaries.stream().filter(primary -> !monitors.containsKey(primary)).forEach(this::monitor);
    }

    private void monitor(Server primary) {
        PrimaryMonitor monitor = new PrimaryMonitor(primary, examiner, topology.get(), scheduler, this::announceChange);
        if (monitors.putIfAbsent(primary, monitor) == null && !closed) {
            monitor.start();
        }
    }

    @Override
    public void close() {
        closed = true;
        firstPrimaries.complete(Set.of());
        topology.close();
        List<CompletableFuture<?>> closing = new ArrayList<>();
        runners.forEach(runner -> closing.add(runner.close()));
        subscribers.forEach(subscriber -> closing.add(subscriber.close()));
        monitors.values().forEach(monitor -> closing.add(monitor.close()));
        ReconnectingConnection.awaitClosed(closing);
        closeDriver.run();
    }
}
