package dev.latchkey.lab.chaos.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.Latchkey;
import dev.latchkey.QuorumLocks;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Locks;
import dev.latchkey.stock.StockListener;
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
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A client JVM. It reads its {@link Assignment} and then {@link Request}s from standard input, and works until killed. */
public final class ClientMain {
    private static final int THREADS_PER_LOCK = 2;
    private static final int RECONNECT_MILLIS = 100;

    /** Outlasts any failover. */
    private static final Duration LONG_LEASE = Duration.ofMinutes(5);

    private final Assignment assignment;
    private final Caller caller;
    private final Latchkey latchkey;
    private final Locks locks;

    /** Has the default lease, which outlasts a failover, and makes no call unless it is told to take a lock. */
    private final Locks idle;

    private final Rush rush;
    private final Queue<Locker.Stall> stalls = new ConcurrentLinkedQueue<>();
    private final Map<String, CountDownLatch> taken = new ConcurrentHashMap<>();
    private CountDownLatch resumed = new CountDownLatch(1);

    private ClientMain(Assignment assignment) throws InterruptedException {
        this.assignment = assignment;
        RedisClient lettuce = RedisClient.create(ClientResources.builder()
                .socketAddressResolver(new ThroughProxies(assignment))
                .build());
        Supplier<Latchkey.Builder> builder = () -> Assignment.withReplicas(
                Latchkey.builder(lettuce, RedisURI.create(assignment.url())), assignment.replicas());
        latchkey = connect(builder.get().lease(Assignment.LEASE).stockListener(new LargestBatch())::connect);
        if (assignment.quorum().isEmpty()) {
            locks = latchkey;
            idle = connect(builder.get()::connect);
        } else {
            locks = connect(QuorumLocks.builder(assignment.quorum()).lease(Assignment.LEASE)::connect);
            idle = locks;
        }
        caller = new Caller(
                assignment.name(),
                assignment.fencing(),
                () -> assignment.replicas() == null
                        && !latchkey.protection().unreplicated().isEmpty());
        rush = new Rush(caller, latchkey.sale(Assignment.SALE));
    }

    /** Takes no arguments. */
    public static void main(String[] args) throws IOException, InterruptedException {
        // On one stream, a line of the log cannot cut into a record.
        System.setErr(System.out);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        ClientMain client = new ClientMain(new ObjectMapper().readValue(input.readLine(), Assignment.class));
        client.startRoutines();
        System.out.println(Message.READY.with(System.nanoTime()));
        input.lines().map(Request::parse).forEach(client::obey);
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
            FencedValue value = latchkey.fencedValue(Assignment.valueOf(name));
            for (int i = 0; i < THREADS_PER_LOCK; i++) {
                repeat(new Locker(caller, name, locks.lock(name), value, stalls), new Random(seeds.nextLong()));
            }
        }
        repeat(new Crowd(caller, locks), new Random(seeds.nextLong()));
        repeat(new Buyer(caller, latchkey.sale(Assignment.SALE)), new Random(seeds.nextLong()));
    }

    private static void repeat(Routine routine, Random random) {
        start(() -> {
            while (true) {
                routine.once(random);
            }
        });
    }

    private interface Task {
        void run() throws InterruptedException;
    }

    private static void start(Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void obey(Request request) {
        switch (request.message()) {
            case STALL -> stalls.add(new Locker.Stall(request, resumed));
            case RESUME -> {
                resumed.countDown();
                resumed = new CountDownLatch(1);
                request.answer("");
            }
            case TAKE -> start(() -> keep(request, idle.lock(request.body())));
            case TAKE_FIXED ->
                start(() -> keep(request, idle.lock(request.body()).withFixedLease(LONG_LEASE)));
            case FREE -> {
                Optional.ofNullable(taken.remove(request.body())).ifPresent(CountDownLatch::countDown);
                request.answer("");
            }
            case RUSH -> start(() -> rush.run(request));
            default -> throw new IllegalArgumentException(request + " is not meant for a client");
        }
    }

    private void keep(Request request, DistributedLock lock) throws InterruptedException {
        CountDownLatch freed = taken.computeIfAbsent(request.body(), name -> new CountDownLatch(1));
        Call call = new Call(caller, Kind.ACQUIRE, request.body());
        Optional<Holding> holding = Holding.acquire(call, lock::tryAcquire);
        request.answer(call.result().name());
        if (holding.isPresent()) {
            holding.get().keepUntil(freed);
            holding.get().release();
        }
    }

    private static final class LargestBatch implements StockListener {
        private final AtomicInteger largest = new AtomicInteger();

        @Override
        public void batchSent(String sale, int calls) {
            if (largest.getAndAccumulate(calls, Math::max) < calls) {
                System.out.println(Message.BATCH.with(calls));
            }
        }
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
