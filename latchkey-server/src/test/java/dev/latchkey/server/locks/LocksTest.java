package dev.latchkey.server.locks;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.Candidacy;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.DistributedSemaphore;
import dev.latchkey.lock.Lease;
import dev.latchkey.server.Cli;
import dev.latchkey.server.Main;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LocksTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @AutoClose
    private final LocalRedis redis = LocalRedis.start();

    @AutoClose
    private final Latchkey shop = Latchkey.connect(redis.url());

    @Test
    void locksShowsHoldersAndWaiters() {
        assertThat(run("locks", "--json").exitsWith(0).json()).isEmpty();
        redis.call("SET", "lock:boots\n", "recipe-7", "EX", "600");
        assertThat(shop.lock("hats").tryAcquire()).isPresent();
        var unused = shop.lock("boots\n").acquireAsync(Duration.ofMinutes(1));
        await().until(() -> !redis.call("KEYS", "*:queue:*").isEmpty());

        assertThat(run("locks").exitsWith(0).out().lines())
                .hasSize(3)
                .element(1)
                .asString()
                .contains("boots\\u000a", "recipe-7", ProcessHandle.current().pid() + "@");
        assertThat(run("locks", "--json").json().at("/1/holder").asString()).isEqualTo(redis.call("GET", "lock:hats"));
        Cli limited = run("locks", "--json", "--limit", "1");
        assertThat(limited.json()).hasSize(1);
        assertThat(limited.err()).contains("--limit");
    }

    @Test
    void locksShowsReadersPermitsAndLeaders() throws Exception {
        for (int i = 0; i < 7; i++) {
            read("prices");
        }
        shop.semaphore("exports", 4).acquire(PATIENCE);
        shop.lock("hats").acquire(PATIENCE);
        Candidacy candidacy = shop.elect("mailer", term -> {});
        await().atMost(PATIENCE).until(candidacy::isLeader);

        JsonNode listed = run("locks", "--json").exitsWith(0).json();
        assertThat(listed.values())
                .map(lock -> String.join(
                        " ",
                        lock.get("name").asString(),
                        lock.get("kind").asString(),
                        lock.get("holderCount").toString(),
                        "" + lock.get("holders").size(),
                        lock.get("permits").toString()))
                .containsExactly(
                        "exports PERMIT 1 1 4",
                        "hats EXCLUSIVE 1 1 null",
                        "mailer LEADER 1 1 null",
                        "prices READ 7 7 null");
        assertThat(listed.get(1).propertyNames()).startsWith("name", "holder", "millisLeft", "waiters");

        assertThat(run("locks").exitsWith(0).out())
                .containsPattern("exports +1 of 4 permits .* semaphore\n +"
                        + Pattern.quote(listed.at("/0/holders/0").asString()))
                .containsPattern("hats .* lock\nmailer +"
                        + Pattern.quote(candidacy.leader().orElseThrow()) + " .* leader\n")
                .containsPattern("prices +7 readers .* read lock\n( +latchkey:.*\n){5} +and 2 more\n");
    }

    @Test
    void unlockRemovesTheReadersShownAndSparesOneThatCameSince() throws Exception {
        read("prices");
        read("prices");
        List<String> shown = holdersOf("prices");
        Runnable enter = () ->
                assertThat(shop.readWriteLock("prices").readLock().tryAcquire()).isPresent();

        assertThat(unlock("2 readers", enter, "prices", "--redis", redis.url())).isZero();

        assertThat(holdersOf("prices")).hasSize(1).doesNotContainAnyElementsOf(shown);
    }

    @Test
    void unlockSaysWhenThereAreMoreReadersThanOneRunRemoves() throws Exception {
        read("prices");
        String holders = redis.call("KEYS", "*:holders:lock:prices");
        String deadline = Long.toString(System.currentTimeMillis() + 600_000);
        for (int i = 0; i < 1_002; i++) {
            redis.call("ZADD", holders, deadline, "latchkey:ab:" + i + ":reader:1@elsewhere");
        }

        assertThat(run("unlock", "prices").exitsWith(0).err()).contains("at most 1,000", "the other 3.");
        assertThat(holdersOf("prices")).hasSize(3);
    }

    @Test
    void unlockWithHoldersNeedsEveryReaderNamed() throws Exception {
        read("prices");
        read("prices");
        List<String> ids = holdersOf("prices");

        run("unlock", "prices", "--holder", "2 readers").exitsWith(1);
        assertThat(run("unlock", "prices", "--holder", ids.get(0)).exitsWith(1).err())
                .contains("did not name");
        assertThat(holdersOf("prices")).hasSize(2);

        run("unlock", "prices", "--holder", ids.get(0), "--holder", ids.get(1)).exitsWith(0);
        assertThat(shop.lock("prices").tryAcquire(PATIENCE)).isPresent();
    }

    @Test
    void unlockEndsALeadersTermAndTheCandidateStandsAgain() throws Exception {
        BlockingQueue<Lease> terms = new LinkedBlockingQueue<>();
        try (Latchkey candidate =
                Latchkey.builder(redis.url()).lease(Duration.ofSeconds(6)).connect()) {
            var unused = candidate.elect("mailer", terms::add);
            Lease first = terms.poll(PATIENCE.toSeconds(), SECONDS);

            assertThat(run("unlock", "mailer").exitsWith(0).out()).contains("leader");

            assertThat(terms.poll(PATIENCE.toSeconds(), SECONDS).token()).isGreaterThan(first.token());
            assertThat(first.isValid()).isFalse();
        }
    }

    @Test
    void unlockKeepsALockAndASemaphoreOfOneNameApart() throws Exception {
        DistributedSemaphore permits = shop.semaphore("boots", 4);
        permits.acquire(PATIENCE);
        permits.acquire(PATIENCE);
        shop.lock("boots").acquire(PATIENCE);
        assertThat(run("locks", "--json").json().values())
                .map(lock -> lock.get("kind").asString())
                .containsExactlyInAnyOrder("EXCLUSIVE", "PERMIT");

        assertThat(run("unlock", "boots", "--semaphore").exitsWith(0).out()).contains("2 of 4 permits");
        assertThat(permits.availablePermits()).isEqualTo(4);
        assertThat(run("unlock", "boots", "--semaphore").exitsWith(1).err()).contains("leave out --semaphore");
        assertThat(shop.lock("boots").isLocked()).isTrue();

        permits.acquire(PATIENCE);
        run("unlock", "boots").exitsWith(0);
        assertThat(shop.lock("boots").isLocked()).isFalse();
        assertThat(run("unlock", "boots").exitsWith(1).err()).contains("add --semaphore");
        assertThat(permits.availablePermits()).isEqualTo(3);
    }

    private void read(String name) throws InterruptedException {
        shop.readWriteLock(name).readLock().acquire(PATIENCE);
    }

    private List<String> holdersOf(String name) {
        return shop.heldLock(name).orElseThrow().holders();
    }

    @Test
    void unlockShowsTheHolderAndFreesIt() {
        try (Latchkey fleet =
                Latchkey.builder(redis.url()).redissonCompatible(true).connect()) {
            assertThat(fleet.lock("boots").tryAcquire()).isPresent();
            String holder = fleet.heldLock("boots").orElseThrow().holder();

            assertThat(run("unlock", "boots").exitsWith(1).err()).contains("not held");
            run("unlock", "boots", "--redisson", "--holder", "another").exitsWith(1);
            assertThat(run("locks", "--redisson").out()).contains(holder);
            assertThat(run("unlock", "boots", "--redisson").exitsWith(0).out()).contains(holder);
            assertThat(fleet.lock("boots").isLocked()).isFalse();
        }
    }

    @Test
    void unlockSparesWhoeverTookTheLockAfterTheHolderWasShown() {
        redis.call("SET", "app:boots", "first", "EX", "600");
        Runnable handOver = () -> redis.call("SET", "app:boots", "second", "EX", "600");

        int code = unlock("first", handOver, "boots", "--key-prefix", "app:", "--redis", redis.url());

        assertThat(code).isOne();
        assertThat(redis.call("GET", "app:boots")).isEqualTo("second");
    }

    @Test
    void unlockRemovesAnotherProgramThatRenewsOnceShown() {
        redis.call("SET", "lock:boots", "watchdog", "EX", "30");
        Runnable renew = () -> redis.call("EXPIRE", "lock:boots", "600");

        assertThat(unlock("watchdog", renew, "boots", "--redis", redis.url())).isZero();
        assertThat(shop.lock("boots").isLocked()).isFalse();
    }

    @Test
    void unlockSparesTheThreadToWhichTheHolderShownHandsTheLock() throws Exception {
        DistributedLock lock = shop.lock("boots");
        try (FaultProxy network = FaultProxy.to(redis.port())) {
            for (int i = 0; i < 3; i++) {
                // The gate has other terms, so the two behind it get a fresh grant just as the command looks.
                Lease gate =
                        lock.withFixedLease(PATIENCE).acquireAsync(PATIENCE).join();
                CompletableFuture<Lease> first = lock.acquireAsync(PATIENCE);
                CompletableFuture<Lease> second = lock.acquireAsync(PATIENCE);
                Interception look = network.holdRequest("queue:lock:boots");
                CompletableFuture<Integer> code = CompletableFuture.supplyAsync(() -> unlock(
                        "latchkey:",
                        () -> {
                            first.join().close();
                            second.join();
                        },
                        "boots",
                        "--redis",
                        network.url()));
                look.awaitCaught(PATIENCE);
                gate.close();
                first.join();
                look.release();

                assertThat(code.join()).isOne();
                assertThat(lock.isLocked()).isTrue();
                second.join().close();
            }
        }
    }

    @Test
    void withoutAPrefixUnlockDoesNotDeleteLastingData() {
        redis.call("SET", "customers", "42");

        run("unlock", "customers", "--key-prefix", "").exitsWith(1);
        assertThat(redis.call("GET", "customers")).isEqualTo("42");

        Cli forced = run("unlock", "customers", "--key-prefix=", "--holder", "another program (42)", "--json");
        assertThat(forced.exitsWith(0).json().get("released").asBoolean()).isTrue();
    }

    /** Runs the command, and the task as soon as it has shown this holder. Returns the exit code. */
    private static int unlock(String holder, Runnable onceShown, String... arguments) {
        PrintWriter out = new PrintWriter(new StringWriter()) {
            @Override
            public void print(String line) {
                if (line.contains(holder)) {
                    onceShown.run();
                }
            }
        };
        return Main.commandLine()
                .setOut(out)
                .setErr(new PrintWriter(new StringWriter()))
                .execute(
                        Stream.concat(Stream.of("unlock"), Stream.of(arguments)).toArray(String[]::new));
    }

    private Cli run(Object... words) {
        return Cli.run(words, "--redis", redis.url());
    }
}
