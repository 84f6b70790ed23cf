package dev.latchkey.lock;

import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.latchkey.Latchkey;
import dev.latchkey.lock.DetachedLease.Grant;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Detached leases when one restart of Redis is the only fault. */
@Tag("full")
class DetachedLeaseRestartTest extends SingleServerFixture {
    private static final Duration LONG = ofMinutes(10);

    private static DetachedLease newLease(Latchkey client, String name) {
        return client.detachedLease(name, UUID.randomUUID().toString());
    }

    @Test
    void anotherProgramsRestoredKeyDoesNotOpenTheLockWhenItExpires() throws Exception {
        Latchkey client = newLatchkey();
        newLease(client, "warm-up").tryAcquire(LONG).orElseThrow();
        redis.call("SET", key, "another program", "PX", "8000");
        redis.call("SAVE");
        redis.call("DEL", key);
        Grant grant = newLease(client, name).tryAcquire(LONG).orElseThrow();

        redis.restart();

        DistributedLock rival = newClientsLock();
        Throwable refusal = catchThrowable(() -> rival.acquire(ofSeconds(10)));
        assertThat(refusal)
                .as("a rival's wait, while the lease has %s left", grant.timeLeft())
                .isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void aRenewalThatCrossesItsReleaseDoesNotBringTheLeaseBack() throws Exception {
        Latchkey one = newLatchkey(DEFAULTS.withLease(LONG));
        Latchkey other = newLatchkey(DEFAULTS.withLease(LONG));
        newLease(one, "warm-up").release();
        newLease(other, "warm-up").release();
        awaitSubscribers(3);
        for (int i = 0; i < 500; i++) {
            String id = UUID.randomUUID().toString();
            DetachedLease renewed = one.detachedLease(name + i, id);
            DetachedLease released = other.detachedLease(name + i, id);
            renewed.tryAcquire(LONG).orElseThrow();
            CyclicBarrier together = new CyclicBarrier(2);
            Background<Boolean> renewal = Background.call(() -> {
                together.await();
                return catchThrowable(renewed::renew) == null;
            });
            together.await();
            released.release();
            renewal.result();
        }
        // A later release gives the messages of the others time to arrive.
        newLease(one, "warm-up").release();
        assertThat(redis.call("KEYS", key + "*")).isEmpty();

        redis.restartEmpty();

        newClientsLock().acquire(PATIENCE).close();
        assertThat(redis.call("KEYS", key + "*").lines().count())
                .as("released leases that hold their lock again")
                .isZero();
    }

    @Test
    void anIdWhoseLeaseWasPutBackHasNoSecondGrant() throws Exception {
        DetachedLease lease = newLease(newLatchkey(), name);
        lease.tryAcquire(ofSeconds(6)).orElseThrow();

        redis.restartEmpty();
        eventually(() -> assertThat(keyExists()).isTrue());
        awaitKeyGone();

        assertThatThrownBy(() -> lease.tryAcquire(LONG)).isInstanceOf(LeaseLostException.class);
    }

    @Test
    void aLeaseOutlivesAnOrderlyReplacementOfItsClientAndOneRestart() {
        Latchkey replaced = newLatchkey();
        newLease(replaced, name).tryAcquire(LONG).orElseThrow();
        newLease(newLatchkey(), "warm-up").release();
        replaced.close();

        redis.restartEmpty();

        assertThat(newClientsLock().tryAcquire()).isEmpty();
    }

    @Test
    void asManyLeasesAsAClientAcceptsArePutBackOverASlowNetwork() throws Exception {
        int count = 99_000;
        Latchkey client = distantClient(DEFAULTS.withLease(LONG));
        for (int done = 0; done < count; done += 500) {
            List<CompletableFuture<Grant>> grants = new ArrayList<>();
            for (int i = done; i < done + 500; i++) {
                grants.add(newLease(client, name + i).acquireAsync(LONG, PATIENCE));
            }
            resultsOf(grants);
        }
        network.delay(Duration.ofMillis(3));

        redis.restartEmpty();

        newClientsLock().acquire(PATIENCE).close();
        assertThat(redis.call("EVAL", "return #redis.call('KEYS', ARGV[1])", "0", key + "*"))
                .as("leases that are back after the grace period")
                .isEqualTo(Integer.toString(count));
    }
}
