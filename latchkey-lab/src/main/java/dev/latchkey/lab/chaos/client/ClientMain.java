package dev.latchkey.lab.chaos.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Locks;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** A client JVM. It reads its {@link Assignment} and then {@link Message}s from standard input, and works until killed. */
public final class ClientMain {
    private static final int THREADS_PER_LOCK = 2;
    private static final int RECONNECT_MILLIS = 100;

    /** Outlasts any failover. */
    private static final Duration LONG_LEASE = Duration.ofMinutes(5);

    private final Assignment assignment;
    private final Latchkey latchkey;
    private final Locks locks;
    private final Queue<CountDownLatch> stalls = new ConcurrentLinkedQueue<>();
    private final List<Runnable> onResume = new ArrayList<>();

    private ClientMain(Assignment assignment) throws InterruptedException {
        this.assignment = assignment;
        RedisClient lettuce = RedisClient.create(ClientResources.builder()
                .socketAddressResolver(new ThroughProxies(assignment))
                .build());
        latchkey = connect(Latchkey.builder(lettuce, RedisURI.create(assignment.url()))
                .lease(Assignment.LEASE)
                .timeout(Assignment.TIMEOUT)
                .replicas(assignment.replicas())::connect);
        locks = assignment.quorum().isEmpty()
                ? latchkey
                : connect(QuorumLocks.builder(assignment.quorum())
                        .lease(Assignment.LEASE)
                        .timeout(Assignment.TIMEOUT)::connect);
    }

    /** Takes no arguments. */
    public static void main(String[] args) throws IOException, InterruptedException {
        // On one stream, a line of the log cannot cut into a record.
        System.setErr(System.out);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        ClientMain client = new ClientMain(new ObjectMapper().readValue(input.readLine(), Assignment.class));
        client.startRoutines();
        System.out.println(Message.READY.with(System.nanoTime()));
        input.lines().forEach(client::obey);
    }

    /** A client may start in the middle of a fault. */
    private static <T> T connect(Supplier<T> attempt) throws InterruptedException {
        while (true) {
            try {
                return attempt.get();
            } catch (RedisUnavailableException e) {
                System.out.println(e.getMessage());
                Thread.sleep(RECONNECT_MILLIS);
            }
        }
    }

    private void startRoutines() {
        Random seeds = new Random(assignment.seed());
        for (String name : Assignment.LOCKS) {
            for (int i = 0; i < THREADS_PER_LOCK; i++) {
                repeat(
                        new Locker(
                                assignment,
                                name,
                                locks.lock(name),
                                latchkey.fencedValue(Assignment.valueOf(name)),
                                stalls),
                        new Random(seeds.nextLong()));
            }
        }
        repeat(new Buyer(assignment.name(), latchkey.sale(Assignment.SALE)), new Random(seeds.nextLong()));
    }

    private static void repeat(Routine routine, Random random) {
        Thread thread = new Thread(() -> {
            try {
                while (true) {
                    routine.once(random);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void obey(String line) {
        if (Message.STALL.begins(line)) {
            CountDownLatch resumed = new CountDownLatch(1);
            onResume.add(resumed::countDown);
            stalls.add(resumed);
            return;
        }
        if (Message.TAKE.begins(line)) {
            String name = Message.TAKE.bodyOf(line);
            DistributedLock lock = locks.lock(name).withFixedLease(LONG_LEASE);
            Holding.acquire(assignment, name, lock, Duration.ZERO).ifPresent(held -> onResume.add(held::release));
        } else {
            onResume.forEach(Runnable::run);
            onResume.clear();
        }
        System.out.println(Message.ANSWER.with(""));
    }

    /** Sentinels and cluster nodes name the servers' own ports, so the way through a proxy is chosen when dialling. */
    private static final class ThroughProxies extends SocketAddressResolver {
        private final Assignment assignment;

        ThroughProxies(Assignment assignment) {
            this.assignment = assignment;
        }

        @Override
        public SocketAddress resolve(RedisURI server) {
            Integer proxy = assignment.proxies().get(server.getPort());
            return new InetSocketAddress(
                    server.getHost(), Objects.requireNonNull(proxy, () -> server + " is not a server of this run"));
        }
    }
}
