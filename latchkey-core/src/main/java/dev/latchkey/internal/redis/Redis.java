package dev.latchkey.internal.redis;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One client's connections to one Redis deployment. They follow its primaries, and closing it closes them all. */
public final class Redis implements AutoCloseable {
    private static final Script PING = Script.beside(Redis.class, "ping.lua");

    private final Dialer dialer;
    private final Topology topology;
    private final Scheduler scheduler;
    private final int replicas;
    private final Session main;
    private final List<Session> sessions = new CopyOnWriteArrayList<>();
    private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();

    private Redis(Dialer dialer, Topology topology, Scheduler scheduler, Duration timeout, int replicas) {
        this.dialer = dialer;
        this.topology = topology;
        this.scheduler = scheduler;
        this.replicas = replicas;
        this.main = newSession(timeout);
    }

    /**
     * Connects, or throws an exception that names the cause. A cluster may have a shard down.
     *
     * @param replicas how many must acknowledge the calls that ask for it
     */
    public static Redis connect(Deployment deployment, Scheduler scheduler, Duration timeout, int replicas) {
        List<Server> seeds = deployment.seeds.get();
        Dialer dialer = deployment.dialer.get();
        Topology topology;
        try {
            topology = Discovery.discover(seeds, dialer, scheduler, timeout);
        } catch (RuntimeException e) {
            dialer.close();
            throw e;
        }
        Redis redis = new Redis(dialer, topology, scheduler, timeout, replicas);
        topology.watch(redis::follow);
        if (!topology.isSharded()) {
            redis.awaitConnection(topology.primaryOf(0));
        }
        return redis;
    }

    private void awaitConnection(Server primary) {
        try {
            main.routeTo(primary).link.connection().join();
        } catch (CompletionException e) {
            close();
            throw Diagnosis.ofDial(primary.name(), e).toException();
        }
    }

    /** Runs an empty script on each primary, with the replicas' acknowledgement, or throws. */
    public void ping() {
        for (int slot : slotOfEachPrimary()) {
            var unused = main.await(new Call(PING, slot).key(Keys.witness(slot)).acknowledged());
        }
    }

    /** Returns one slot of each primary, by which a call reaches it. */
    public List<Integer> slotOfEachPrimary() {
        Set<Server> seen = new HashSet<>();
        return IntStream.range(0, SlotHash.SLOT_COUNT)
                .filter(slot -> seen.add(topology.primaryOf(slot)))
                .boxed()
                .toList();
    }

    /** Returns the session for ordinary calls. */
    public Session main() {
        return main;
    }

    /** Opens a further session, in the background. */
    public Session newSession(Duration timeout) {
        Session session = new Session(dialer::dial, topology, scheduler, timeout, replicas);
        sessions.add(session);
        session.follow();
        return session;
    }

    /** Subscribes to a channel, in the background. */
    public Subscriber subscribe(String channel, Consumer<String> listener) {
        Subscriber subscriber = new Subscriber(dialer, topology, scheduler, main.timeout(), channel, listener);
        subscribers.add(subscriber);
        subscriber.link.start();
        return subscriber;
    }

    private void follow() {
        sessions.forEach(Session::follow);
        subscribers.forEach(Subscriber::follow);
    }

    @Override
    public void close() {
        topology.close();
        Link.awaitClosed(Stream.concat(
                        sessions.stream().map(Session::shut),
                        subscribers.stream().map(subscriber -> subscriber.link.shut()))
                .toList());
        dialer.close();
    }
}
