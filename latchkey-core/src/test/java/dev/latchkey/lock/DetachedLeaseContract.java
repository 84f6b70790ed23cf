package dev.latchkey.lock;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.Latchkey;
import dev.latchkey.lock.DetachedLease.Grant;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Topology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Leases that any client can acquire, renew and release by their id. */
abstract class DetachedLeaseContract extends LockFixture {
    private static final Duration LONG = ofMinutes(2);

    private final String id = UUID.randomUUID().toString();
    private final Latchkey one = newLatchkey();
    private final Latchkey other = newLatchkey();
    private final DetachedLease here = one.detachedLease(name, id);
    private final DetachedLease there = other.detachedLease(name, id);

    DetachedLeaseContract(Topology topology) {
        super(topology);
    }

    private DetachedLease newLease(Latchkey client) {
        return client.detachedLease(name, UUID.randomUUID().toString());
    }

    @Test
    void anyClientServesAnyStepAndNoneShowsTheId() throws Exception {
        Grant grant = here.tryAcquire(LONG).orElseThrow();
        assertThat(grant.timeLeft()).isBetween(LONG.minus(PATIENCE), LONG.minusSeconds(1));
        assertThat(one.lock(name).tryAcquire()).isEmpty();
        assertThat(newLease(one).tryAcquire(LONG)).isEmpty();

        serverWith(key).call("PEXPIRE", key, "60000");
        Grant repeat = there.tryAcquire(ofMinutes(10)).orElseThrow();
        assertThat(repeat.token()).isEqualTo(grant.token());
        assertThat(repeat.timeLeft()).isLessThan(ofMinutes(1));
        assertThat(there.renew().token()).isEqualTo(grant.token());
        assertThat(keyTtl()).isBetween(LONG.minus(PATIENCE), LONG);

        assertThat(one.heldLock(name).orElseThrow().holder())
                .contains(THIS_PROCESS)
                .doesNotContain(id);
        assertThat(onKeys("EXISTS", "*" + id + "*")).isEmpty();

        there.release();
        assertThat(one.lock(name).tryAcquire().orElseThrow().token()).isGreaterThan(grant.token());
        assertThat(onKeys("PTTL", "*")).doesNotContain("-1");
    }

    @Test
    void aReleaseFreesOnlyItsOwnLeaseAndEndsTheIdForGood() {
        assertThat(here.tryAcquire(LONG)).isPresent();
        newLease(other).release();
        assertThatThrownBy(newLease(other)::renew).isInstanceOf(LeaseLostException.class);
        assertThat(keyExists()).isTrue();

        here.release();
        assertThatThrownBy(there::renew).isInstanceOf(LeaseLostException.class);
        assertThatThrownBy(() -> there.tryAcquire(LONG)).isInstanceOf(LeaseLostException.class);

        DetachedLease next = newLease(one);
        assertThat(next.tryAcquire(LONG)).isPresent();
        there.release();
        assertThat(next.renew().timeLeft()).isPositive();
    }

    @Test
    void aLeaseThatRunsOutLetsTheNextInAndNeverComesBack() throws Exception {
        Grant grant = here.tryAcquire(SHORT_LEASE).orElseThrow();
        DetachedLease next = newLease(other);

        assertThat(resultOf(next.acquireAsync(LONG, PATIENCE)).token()).isGreaterThan(grant.token());
        assertThat(grant.timeLeft()).isZero();

        next.release();
        assertThatThrownBy(there::renew).isInstanceOf(LeaseLostException.class);
        assertThatThrownBy(() -> there.tryAcquire(LONG)).isInstanceOf(LeaseLostException.class);
        assertThat(keyExists()).isFalse();
    }

    @Test
    void theyWaitInOneQueueWithOtherLeases() throws Exception {
        Lease holder = newClientsLock().acquire(PATIENCE);
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<?>> turns = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            int place = i;
            DetachedLease lease = newLease(i == 3 ? other : one);
            turns.add(
                    i == 2
                            ? one.lock(name).acquireAsync(PATIENCE).thenAccept(held -> {
                                order.add(place);
                                held.close();
                            })
                            : lease.acquireAsync(LONG, PATIENCE).thenRun(() -> {
                                order.add(place);
                                lease.release();
                            }));
            awaitQueued(i + 1);
        }

        holder.close();

        resultOf(CompletableFuture.allOf(turns.toArray(CompletableFuture[]::new)));
        assertThat(order).containsExactly(0, 1, 2, 3, 4);
    }

    @Test
    void copiesThatWaitOnSeveralClientsGetOneGrant() throws Exception {
        Lease reader = newClientsReadWriteLock().readLock().acquire(PATIENCE);
        CompletableFuture<Grant> first = here.acquireAsync(LONG, PATIENCE);
        CompletableFuture<Grant> second = there.acquireAsync(LONG, PATIENCE);
        awaitQueued(2);

        reader.close();

        assertThat(resultOf(first).token()).isEqualTo(resultOf(second).token()).isGreaterThan(reader.token());
        assertThat(onKeys("ZCARD", "*:queue:*")).isEmpty();
    }

    @Test
    void aWaitLeavesTheQueueHoweverItEnds() throws Exception {
        Lease holder = newClientsLock().acquire(PATIENCE);
        Latchkey closing = newLatchkey();
        CompletableFuture<Grant> cancelled = newLease(one).acquireAsync(LONG, LONG);
        CompletableFuture<Grant> released = here.acquireAsync(LONG, LONG);
        CompletableFuture<Grant> closed = newLease(closing).acquireAsync(LONG, LONG);
        awaitQueued(3);

        assertThatThrownBy(() -> resultOf(newLease(one).acquireAsync(LONG, ofMillis(100))))
                .hasCauseInstanceOf(LockTimeoutException.class)
                .hasMessageContaining(THIS_PROCESS);
        cancelled.cancel(false);
        there.release();
        closing.close();

        assertThatThrownBy(() -> resultOf(released)).hasCauseInstanceOf(LeaseLostException.class);
        assertThatThrownBy(() -> resultOf(closed)).hasCauseInstanceOf(IllegalStateException.class);
        awaitQueued(0);
        holder.close();
        assertThat(one.lock(name).tryAcquire()).isPresent();
    }

    @Test
    void manyCallersOfBothKindsHoldOneAtATimeWithRisingTokens() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger turn = new AtomicInteger();
        List<Long> tokens = new CopyOnWriteArrayList<>();
        Background.runOnThreads(6, () -> {
            for (int i = 0; i < 20; i++) {
                int kind = turn.incrementAndGet() % 3;
                DetachedLease detached = newLease(kind == 0 ? one : other);
                Lease lease = kind == 2 ? one.lock(name).acquire(PATIENCE) : null;
                long token = lease != null
                        ? lease.token()
                        : resultOf(detached.acquireAsync(LONG, PATIENCE)).token();
                assertThat(inside.incrementAndGet()).isOne();
                tokens.add(token);
                inside.decrementAndGet();
                detached.release();
                if (lease != null) {
                    lease.close();
                }
            }
        });

        assertThat(tokens).hasSize(120).isSorted().doesNotHaveDuplicates();
    }
}
