package dev.latchkey.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.latchkey.Latchkey;
import dev.latchkey.OutcomeUnknownException;
import dev.latchkey.localredis.FaultProxy;
import dev.latchkey.localredis.Interception;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.Background;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Successive holders can have one id in Redis: through hand-offs, or because another program uses its id again. */
class ForceUnlockTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int TRIES = 6;

    @AutoClose
    private static final LocalRedis REDIS = LocalRedis.start();

    @AutoClose
    private final FaultProxy network = FaultProxy.to(REDIS.port());

    private final String prefix = UUID.randomUUID() + ":";

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void aSightingWithinARunOfHandOffsSparesTheNextHolder(boolean redisson, boolean listed) throws Exception {
        try (Latchkey shop = connect(REDIS.url(), redisson);
                Latchkey operator = connect(REDIS.url(), redisson)) {
            List<Integer> laterHoldersRemoved = new ArrayList<>();
            for (int i = 0; i < TRIES; i++) {
                Latchkey looker = i % 2 == 0 ? operator : shop;
                Run run = startRun(shop.lock("boots"));
                HeldLock seen = listed
                        ? looker.heldLocks(1).get(0)
                        : looker.heldLock("boots").orElseThrow();
                Lease next = run.handOver();

                if (seen.forceUnlock()) {
                    laterHoldersRemoved.add(i);
                }
                assertThat(operator.heldLock("boots").map(HeldLock::forceUnlock).orElse(false))
                        .as("a fresh sighting frees the holder that stays")
                        .isEqualTo(!laterHoldersRemoved.contains(i));
                assertThat(next.token()).isGreaterThan(run.first().token());
            }
            assertThat(laterHoldersRemoved).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRemovalThatArrivesLateSparesTheNextHolder(boolean redisson) throws Exception {
        try (Latchkey shop = connect(REDIS.url(), redisson);
                Latchkey operator = connect(network.url(), redisson)) {
            for (int i = 0; i < TRIES; i++) {
                // Of forceUnlock's two calls, only the one that deletes names the queue.
                Interception removal = network.holdRequest(":queue:");
                Run run = startRun(shop.lock("boots"));
                Background<Boolean> forcing = Background.call(operator.lock("boots")::forceUnlock);
                removal.awaitCaught(PATIENCE);
                try (Lease next = run.handOver()) {
                    removal.release();
                    assertThat(forcing.result()).isFalse();
                    assertThat(shop.lock("boots").isLocked()).isTrue();
                }
            }
        }
    }

    @Test
    void aGrantThatWasInRedisBeforeItsClientKnewIsNotHandedOff() throws Exception {
        try (Latchkey shop = connect(network.url(), false);
                Latchkey operator = connect(REDIS.url(), false)) {
            DistributedLock lock = shop.lock("boots");
            for (int i = 0; i < 3; i++) {
                Lease gate = lock.withFixedLease(PATIENCE).acquire(PATIENCE);
                CompletableFuture<Void> first = lock.acquireAsync(PATIENCE).thenAccept(Lease::close);
                CompletableFuture<Lease> second = lock.acquireAsync(PATIENCE);
                Interception lost = network.dropReply("claim");
                network.refuse();
                Background<Void> closing = Background.run(gate::close);
                lost.awaitAnswered(PATIENCE);
                HeldLock seen = operator.heldLock("boots").orElseThrow();

                network.heal();
                closing.result();
                first.join();
                try (Lease later = second.get()) {
                    assertThat(seen.forceUnlock()).isFalse();
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherProgramsNextHoldIsSparedAlthoughItHasTheSameId(boolean redisson) {
        try (Latchkey operator = connect(REDIS.url(), redisson)) {
            takeAsAnotherProgram(redisson);
            HeldLock seen = operator.heldLock("boots").orElseThrow();
            takeAsAnotherProgram(redisson);

            assertThat(seen.forceUnlock()).isFalse();
            assertThat(operator.heldLock("boots").orElseThrow().forceUnlock()).isTrue();
        }
    }

    @Test
    void aRenewalDoesNotHideALatchkeyHolderThatHangs() throws Exception {
        try (Latchkey shop = connect(REDIS.url(), false);
                Latchkey operator = connect(REDIS.url(), false)) {
            startRun(shop.lock("boots")).handOver();
            HeldLock seen = operator.heldLock("boots").orElseThrow();
            REDIS.call("PEXPIRE", prefix + "boots", "600000");

            assertThat(seen.forceUnlock()).isTrue();
            assertThat(operator.lock("boots").isLocked()).isFalse();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLocksOwnForceUnlockRemovesAnotherProgramThatRenewsBetweenAnyTwoCalls(boolean redisson) throws Exception {
        try (Latchkey operator = connect(network.url(), redisson)) {
            takeAsAnotherProgram(redisson);
            network.delay(Duration.ofMillis(20));
            Background<Boolean> forcing = Background.call(operator.lock("boots")::forceUnlock);
            AtomicLong millis = new AtomicLong(60_000);
            await().pollInterval(Duration.ofMillis(1))
                    .atMost(Duration.ofSeconds(10))
                    .until(() -> REDIS.call("PEXPIRE", prefix + "boots", Long.toString(millis.addAndGet(1_000)))
                            .equals("0"));

            assertThat(forcing.result()).isTrue();
        }
    }

    @Test
    void aResentRemovalThatFindsTheKeyRenewedDoesNotClaimToHaveRemovedIt() throws Exception {
        try (Latchkey operator = connect(network.url(), false)) {
            takeAsAnotherProgram(false);
            HeldLock seen = operator.heldLock("boots").orElseThrow();
            Interception neverArrives = network.holdRequest(":queue:");
            CompletableFuture<Boolean> forcing = CompletableFuture.supplyAsync(seen::forceUnlock);
            neverArrives.awaitCaught(PATIENCE);
            REDIS.call("PEXPIRE", prefix + "boots", "600000");
            network.cut();

            assertThatThrownBy(forcing::join).hasCauseInstanceOf(OutcomeUnknownException.class);
            assertThat(operator.lock("boots").isLocked()).isTrue();
        }
    }

    /** A holder that has just been granted the lock, with tokens to hand it to the waiter behind it. */
    private record Run(Lease first, CompletableFuture<Lease> waiter) {
        Lease handOver() {
            first.close();
            return waiter.join();
        }
    }

    /** A fixed lease does not hand off to a renewed one, so the two that wait behind it start with a grant of their own. */
    private static Run startRun(DistributedLock lock) throws InterruptedException {
        Lease gate = lock.withFixedLease(PATIENCE).acquire(PATIENCE);
        CompletableFuture<Lease> first = lock.acquireAsync(PATIENCE);
        CompletableFuture<Lease> second = lock.acquireAsync(PATIENCE);
        gate.close();
        return new Run(first.join(), second);
    }

    private void takeAsAnotherProgram(boolean redisson) {
        String key = prefix + "boots";
        REDIS.call("DEL", key);
        if (redisson) {
            REDIS.call("HSET", key, "0b1e7c3a-51d2-4c6f-9a44-7f00e1d2c3b4:57", "1");
            REDIS.call("PEXPIRE", key, "30000");
        } else {
            REDIS.call("SET", key, "1", "NX", "PX", "30000");
        }
    }

    private Latchkey connect(String url, boolean redisson) {
        return Latchkey.builder(url)
                .redissonCompatible(redisson)
                .keyPrefix(prefix)
                .timeout(PATIENCE)
                .shutdownWait(Duration.ZERO)
                .connect();
    }
}
