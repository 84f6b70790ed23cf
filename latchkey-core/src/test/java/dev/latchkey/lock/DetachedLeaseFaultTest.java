package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.OverloadedException;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.lock.DetachedLease.Grant;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.DocumentedAcl;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Detached leases when replies get lost and Redis forgets. */
@Execution(CONCURRENT)
class DetachedLeaseFaultTest extends SingleServerFixture {
    private static final Duration LONG = ofMinutes(10);

    private final String id = UUID.randomUUID().toString();

    private DetachedLease onNewClient() {
        return newLatchkey().detachedLease(name, id);
    }

    private DetachedLease behindTheNetwork(Latchkey client) {
        client.detachedLease("warm-up", id).release();
        return client.detachedLease(name, id);
    }

    @Test
    void aLostReplyIsAskedForAgainAndTheCallerCanDoSoToo() throws Exception {
        DetachedLease lease = behindTheNetwork(distantClient(IMPATIENT));
        network.dropReply(name);
        long token = lease.tryAcquire(LONG).orElseThrow().token();
        assertThat(onNewClient().renew().token()).isEqualTo(token);
        lease.release();

        String nextId = UUID.randomUUID().toString();
        DetachedLease next = distantClient(IMPATIENT).detachedLease(name, nextId);
        loseNextReplyAndStayAway(name);
        assertThatThrownBy(() -> next.tryAcquire(LONG)).isInstanceOf(OutcomeUnknownException.class);
        assertThat(newLatchkey().detachedLease(name, nextId).tryAcquire(LONG)).isPresent();
    }

    @Test
    void aClaimThatArrivesAfterItsReleaseTakesNothing() throws Exception {
        DetachedLease lease = behindTheNetwork(distantClient(DEFAULTS));
        Interception claim = network.holdRequest(name);
        CompletableFuture<Grant> late = lease.acquireAsync(LONG, PATIENCE);
        claim.awaitCaught(PATIENCE);

        onNewClient().release();
        deliver(claim);

        assertThatThrownBy(() -> resultOf(late)).hasCauseInstanceOf(LeaseLostException.class);
        assertThat(keyExists()).isFalse();
    }

    @Test
    void aClientThatHasOnlyRenewedItPutsItBackAfterAnEmptyRestart() throws Exception {
        Latchkey granting = newLatchkey();
        long token =
                granting.detachedLease(name, id).tryAcquire(LONG).orElseThrow().token();
        onNewClient().renew();
        granting.close();

        redis.restartEmpty();

        assertThat(newClientsLock().tryAcquire()).isEmpty();
        assertThat(onKeys("PTTL", "*:used:*")).as("the mark of its id").hasSize(1);
        DetachedLease elsewhere = onNewClient();
        assertThat(elsewhere.renew().token()).isEqualTo(token);
        elsewhere.release();
        assertThat(newClientsLock().tryAcquire().orElseThrow().token()).isGreaterThan(token);
    }

    @Test
    void aRenewalThatARestartHasLostIsPutBack() {
        DetachedLease lease = onNewClient();
        assertThat(lease.tryAcquire(LONG)).isPresent();
        redis.call("PEXPIRE", key, "60000");
        redis.call("SAVE");
        lease.renew();

        redis.restart();

        assertThat(newClientsLock().tryAcquire()).isEmpty();
        assertThat(keyTtl()).isBetween(LONG.minus(PATIENCE), LONG);
    }

    @Test
    @Tag("full")
    void aRenewalInTheGraceWaitsForTheKeyToBePutBack() throws Exception {
        long token = behindTheNetwork(distantClient(DEFAULTS))
                .tryAcquire(LONG)
                .orElseThrow()
                .token();
        network.refuse();
        redis.restartEmpty();
        DetachedLease elsewhere = onNewClient();

        unlessStalled(() -> {
            Background<Grant> renewal = Background.call(elsewhere::renew).awaitBlocked();
            throughout(
                    Duration.ofMillis(200), () -> assertThat(renewal.isDone()).isFalse());
            network.heal();
            assertThat(renewal.result().token()).isEqualTo(token);
        });
    }

    @Test
    void oneThatWasReleasedOrRemovedElsewhereIsNotPutBack() throws Exception {
        Latchkey keeping = newLatchkey(DEFAULTS.withLease(LONG));
        assertThat(keeping.detachedLease(name, id).tryAcquire(LONG)).isPresent();
        assertThat(keeping.detachedLease("forced", id).tryAcquire(LONG)).isPresent();
        awaitSubscribers(2);
        Latchkey other = newLatchkey();

        other.detachedLease(name, id).release();
        redis.call("CONFIG", "RESETSTAT");
        assertThat(other.lock("forced").forceUnlock()).isTrue();
        // The third script is the keeper's check, which follows both messages.
        eventually(() -> assertThat(scriptsRun()).isGreaterThanOrEqualTo(3));
        redis.restartEmpty();

        assertThat(other.lock(name).acquire(PATIENCE).isValid()).isTrue();
        assertThat(other.lock("forced").acquire(PATIENCE).isValid()).isTrue();
    }

    @Test
    @Tag("full")
    void oneWhoseReleaseOvertookItsAnswerIsNotPutBack() throws Exception {
        BlockingQueue<Runnable> callbacks = new LinkedBlockingQueue<>();
        Latchkey client = closeLater(
                DEFAULTS.withLease(LONG).connect(Latchkey.builder(redis.url()).callbackExecutor(callbacks::add)));
        DetachedLease lease = client.detachedLease(name, id);
        long beforeTheClaim = scriptsRun();
        CompletableFuture<Grant> grant = lease.acquireAsync(LONG, PATIENCE);
        Runnable answer = callbacks.take();
        lease.release();

        answer.run();

        resultOf(grant);
        eventually(() -> assertThat(scriptsRun()).as("with the keeper's check").isGreaterThan(beforeTheClaim + 2));
        redis.restartEmpty();
        assertThat(newClientsLock().tryAcquire()).isPresent();
    }

    @Test
    @Tag("full")
    void anotherProgramsRestoredKeyIsMadeToLastAsLongAsTheLease() {
        redis.call("SET", key, "another program", "PX", "60000");
        redis.call("SAVE");
        redis.call("DEL", key);
        assertThat(onNewClient().tryAcquire(LONG)).isPresent();

        redis.restart();

        assertThat(newClientsLock().tryAcquire()).isEmpty();
        assertThat(redis.call("GET", key)).isEqualTo("another program");
        assertThat(keyTtl()).isGreaterThan(LONG.minus(PATIENCE));
    }

    @Test
    @Tag("full")
    void asManyAsAClientAcceptsArePutBack() throws Exception {
        Latchkey client = newLatchkey(DEFAULTS.withLease(LONG));
        for (int first = 0; first < 9_000; first += 500) {
            resultsOf(IntStream.range(first, first + 500)
                    .mapToObj(i -> client.detachedLease(name + i, id).acquireAsync(LONG, PATIENCE))
                    .toList());
        }
        AtomicInteger granted = new AtomicInteger(9_000);
        assertThatThrownBy(() -> {
                    while (granted.get() < 11_000) {
                        assertThat(client.detachedLease(name + granted, id).tryAcquire(LONG))
                                .isPresent();
                        granted.incrementAndGet();
                    }
                })
                .isInstanceOf(OverloadedException.class);
        assertThat(client.detachedLease(name + 0, id).tryAcquire(LONG)).isPresent();

        unlessStalled(() -> {
            redis.restartEmpty();
            newClientsLock().acquire(PATIENCE).close();
            assertThat(redis.call("KEYS", key + "*").lines().count()).isEqualTo(granted.get());
        });
    }

    @Test
    @Tag("full")
    void aGrantThatComesTooLateIsNotCalledLost() throws Exception {
        DetachedLease lease = behindTheNetwork(distantClient(DEFAULTS));
        network.delay(Duration.ofMillis(200));

        assertThatThrownBy(() -> lease.tryAcquire(Duration.ofMillis(100))).isInstanceOf(OutcomeUnknownException.class);
    }

    private long scriptsRun() {
        return Stream.of("cmdstat_eval", "cmdstat_evalsha")
                .map(command -> redis.info("commandstats").getOrDefault(command, "calls=0,failed_calls=0"))
                .mapToLong(stats -> count(stats, "^calls") - count(stats, ".*failed_calls"))
                .sum();
    }

    private static long count(String stats, String field) {
        return Long.parseLong(stats.replaceFirst(field + "=(\\d+).*", "$1"));
    }

    @Test
    @Tag("full")
    void aKeeperThatMissedTheReleaseIsRefusedByItsTombstone() throws Exception {
        assertThat(distantClient(DEFAULTS).detachedLease(name, id).tryAcquire(LONG))
                .isPresent();
        network.refuse();
        network.cut();
        onNewClient().release();
        redis.call("SAVE");
        network.heal();

        redis.restart();

        assertThat(newClientsLock().tryAcquire()).isPresent();
    }

    @Test
    void ifRedisRestoresAnEarlierHolderNobodyGetsTheLockWhileEitherMayBeAtWork() throws Exception {
        DetachedLease earlier =
                newLatchkey().detachedLease(name, UUID.randomUUID().toString());
        assertThat(earlier.tryAcquire(ofMinutes(1))).isPresent();
        redis.call("SAVE");
        earlier.release();
        DetachedLease lease = onNewClient();
        assertThat(lease.tryAcquire(LONG)).isPresent();

        redis.restart();

        assertThatThrownBy(lease::renew).isInstanceOf(LeaseLostException.class);
        earlier.release();
        assertThat(newClientsLock().tryAcquire()).isEmpty();
        assertThat(keyTtl()).isGreaterThan(LONG.minus(PATIENCE));
    }

    @Test
    @Tag("full")
    void noGrantOrRenewalCountsBeforeTheReplicaHasIt() {
        LocalRedis replica = startReplica();
        Latchkey client =
                closeLater(IMPATIENT.connect(Latchkey.builder(redis.url()).replicas(1)));
        DetachedLease lease = client.detachedLease(name, id);
        assertThat(lease.tryAcquire(LONG)).isPresent();

        replica.freeze();

        assertUnavailable(lease::renew, "replica");
        assertThatThrownBy(() -> lease.tryAcquire(LONG)).isInstanceOf(OutcomeUnknownException.class);
    }

    @Test
    void aFullServerStillRenewsAndReleasesForTheDocumentedUser() throws Exception {
        redis.call(Stream.concat(Stream.of("ACL", "SETUSER"), Stream.of(DocumentedAcl.user()))
                .toArray(String[]::new));
        DetachedLease lease = connect(DocumentedAcl.signedIn(redis.url())).detachedLease(name, id);
        long token = lease.tryAcquire(LONG).orElseThrow().token();
        redis.call("CONFIG", "SET", "maxmemory", "1");

        assertThat(lease.tryAcquire(LONG).orElseThrow().token()).isEqualTo(token);
        assertThat(lease.renew().token()).isEqualTo(token);
        lease.release();
        assertThat(keyExists()).isFalse();
    }

    @Test
    void aReleaseWakesOneOfManyWaitersAtOnce() throws Exception {
        Latchkey client = newLatchkey();
        DetachedLease holder = client.detachedLease(name, id);
        assertThat(holder.tryAcquire(LONG)).isPresent();
        List<CompletableFuture<Void>> turns = Stream.generate(
                        () -> client.detachedLease(name, UUID.randomUUID().toString()))
                .limit(200)
                .map(lease -> lease.acquireAsync(LONG, LONG).thenRun(lease::release))
                .toList();
        awaitQueued(200);
        redis.call("CONFIG", "RESETSTAT");

        holder.release();

        // Waiters that only polled would need over a minute, and those that all woke, 20,000 calls.
        resultOf(CompletableFuture.allOf(turns.toArray(CompletableFuture[]::new)));
        assertThat(scriptsRun()).isLessThan(8_000);
    }

    @Test
    void anIdThatCannotBeRandomIsRefusedWithoutBeingQuoted() {
        Latchkey client = newLatchkey();

        for (String bad : List.of("fifteen-letters", "x".repeat(257))) {
            assertThatThrownBy(() -> client.detachedLease(name, bad))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("16 to 256")
                    .hasMessageNotContaining(bad);
        }
    }
}
