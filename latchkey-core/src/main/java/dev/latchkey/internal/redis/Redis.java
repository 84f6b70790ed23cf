package dev.latchkey.internal.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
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
import java.util.stream.Stream;

/** One client's connections to one Redis deployment. They follow its primaries, and closing it closes them all. */
public final class Redis implements AutoCloseable {
    private static final Script PING = Script.beside(Redis.class, "ping.lua");

    private final Dialer dialer;
    private final Topology topology;
    private final Scheduler scheduler;
    private final Examiner examiner;
    private final ScriptRunner main;
    private final List<ScriptRunner> runners = new CopyOnWriteArrayList<>();
    private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();

    private final Map<Server, Watch> watches = new ConcurrentHashMap<>();
    private final List<Runnable> changeListeners = new CopyOnWriteArrayList<>();
    private final AtomicBoolean announcementDue = new AtomicBoolean();
    private final CompletableFuture<Set<Server>> firstPrimaries = new CompletableFuture<>();
    private volatile boolean closed;

    private Redis(Dialer dialer, Topology topology, Scheduler scheduler, Duration timeout, Safeguards safeguards) {
        this.dialer = dialer;
        this.topology = topology;
        this.scheduler = scheduler;
        this.examiner = new Examiner(dialer, topology, scheduler, safeguards, this::met);
        this.main = newRunner(timeout);
    }

    /** Connects, or throws an exception that names the cause. A cluster may have a shard down. */
    public static Redis connect(Deployment deployment, Scheduler scheduler, Duration timeout, Safeguards safeguards) {
        Dialer dialer = deployment.dialer.get();
        Topology topology;
        try {
            topology = new Discovery(deployment, dialer, scheduler, timeout).discover();
        } catch (RuntimeException e) {
            dialer.close();
            throw e;
        }
        Redis redis = new Redis(dialer, topology, scheduler, timeout, safeguards).started();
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
            Deployment deployment, Scheduler scheduler, Duration timeout, Safeguards safeguards) {
        Dialer dialer = deployment.dialer.get();
        Topology topology = new LateTopology(new Discovery(deployment, dialer, scheduler, timeout));
        return new Redis(dialer, topology, scheduler, timeout, safeguards).started();
    }

    private Redis started() {
        follow();
        topology.watch(this::follow);
        return this;
    }

    /** Waits for the first primary to be connected or to refuse. In a cluster, all may be out of reach for now. */
    private void awaitConnection() {
        CompletableFuture<Optional<Failure>> first = new CompletableFuture<>();
        CompletableFuture<?>[] dials = firstPrimaries.getNow(Set.of()).stream()
                .map(primary -> main.routeTo(primary).link.connection().handle((wire, error) -> {
                    Optional<Failure> failure =
                            Optional.ofNullable(error).map(e -> ErrorTranslator.ofDial(primary.name(), e));
                    boolean down = failure.isPresent() && failure.get().kind() == Failure.Kind.UNAVAILABLE;
                    return !(down && topology.isCluster()) && first.complete(failure);
                }))
                .toArray(CompletableFuture<?>[]::new);
        var unused = CompletableFuture.allOf(dials).thenRun(() -> first.complete(Optional.empty()));
        first.join().ifPresent(failure -> {
            throw failure.toException();
        });
    }

    /** Lets what concerns every primary wait, for the timeout of a call, until it is known which there are. */
    private void awaitDiscovery() {
        var unused = firstPrimaries
                .copy()
                .completeOnTimeout(Set.of(), main.timeout().toNanos(), NANOSECONDS)
                .join();
        topology.undiscovered().ifPresent(failure -> {
            throw (closed ? Failure.CLOSED : failure).toException();
        });
    }

    /** Returns the address of each primary, with the client's credentials, database and TLS. */
    public List<RedisURI> primaries() {
        awaitDiscovery();
        return topology.primaries().stream()
                .sorted(Comparator.comparing(Server::name))
                .flatMap(primary -> Stream.ofNullable(primary.uri()))
                .map(uri -> RedisURI.builder(uri).build())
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
        return IntStream.range(0, SlotHash.SLOT_COUNT)
                .filter(slot -> seen.add(topology.primaryOf(slot)))
                .boxed()
                .toList();
    }

    /** Returns the session for ordinary calls. */
    public ScriptRunner main() {
        return main;
    }

    /** Opens a further session, in the background. */
    public ScriptRunner newRunner(Duration timeout) {
        ScriptRunner runner = new ScriptRunner(examiner::open, topology, scheduler, timeout);
        runners.add(runner);
        runner.follow();
        return runner;
    }

    /** Subscribes to a channel, in the background. */
    public Subscriber subscribe(String channel, Consumer<String> listener) {
        Subscriber subscriber = new Subscriber(dialer, topology, scheduler, main.timeout(), channel, listener);
        subscribers.add(subscriber);
        subscriber.link.start();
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
                .filter(primary -> primary.replicas.isUnreplicated())
                .map(primary -> primary.server.name())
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

    private void met(Incarnation incarnation, boolean atSameAddress) {
        if (atSameAddress) {
            runners.forEach(runner -> runner.leaveFor(incarnation));
            Optional.ofNullable(watches.get(incarnation.server))
                    .ifPresent(watch ->
                            watch.link.leaveIf(wire -> !wire.incarnation().equals(incarnation)));
        }
        if (!incarnation.info().isReplica()
                && (atSameAddress || !firstPrimaries.getNow(Set.of()).contains(incarnation.server))) {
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

    private void follow() {
        if (topology.undiscovered().isEmpty()) {
            firstPrimaries.complete(topology.primaries());
        }
        runners.forEach(ScriptRunner::follow);
        subscribers.forEach(Subscriber::follow);
        Set<Server> primaries = topology.primaries();
        for (Server watched : List.copyOf(watches.keySet())) {
            Watch former = primaries.contains(watched) ? null : watches.remove(watched);
            if (former != null) {
                var unused = former.link.shut();
                announceChange();
            }
        }
        primaries.stream().filter(primary -> !watches.containsKey(primary)).forEach(this::watch);
    }

    private void watch(Server primary) {
        Watch watch = new Watch(primary, examiner, topology, scheduler, this::announceChange);
        if (watches.putIfAbsent(primary, watch) == null && !closed) {
            watch.link.start();
        }
    }

    @Override
    public void close() {
        closed = true;
        firstPrimaries.complete(Set.of());
        topology.close();
        List<CompletableFuture<?>> closing = new ArrayList<>();
        runners.forEach(runner -> closing.add(runner.shut()));
        subscribers.forEach(subscriber -> closing.add(subscriber.link.shut()));
        watches.values().forEach(watch -> closing.add(watch.link.shut()));
        ReconnectingConnection.awaitClosed(closing);
        dialer.close();
    }
}
