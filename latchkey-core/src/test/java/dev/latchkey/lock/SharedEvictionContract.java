package dev.latchkey.lock;

import static dev.latchkey.testing.Kind.READER;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.Latchkey;
import dev.latchkey.testing.Kind;
import dev.latchkey.testing.Leases;
import dev.latchkey.testing.Topology;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Eviction where there are readers and permits too, which is everywhere but on a quorum. */
abstract class SharedEvictionContract extends EvictionContract {
    SharedEvictionContract(Topology topology) {
        super(topology);
    }

    @ParameterizedTest
    @EnumSource(names = {"READER", "PERMIT"})
    void everyReaderAndPermitStillCountsThoughItsKeysAreEvicted(Kind kind) throws Exception {
        limitMemory("volatile-lru");
        Leases leases = newClientsForSeveral(kind, 2, DEFAULTS);
        Leases rival = newClientsForSeveral(kind.rival(), 2, DEFAULTS);
        Lease first = leases.acquire(PATIENCE);
        evictAllThatMayGo(kind);
        Lease second = leases.acquire(PATIENCE);
        evictAllThatMayGo(kind);
        assertThat(rival.tryAcquire()).as("one holder too many").isEmpty();

        evictAllThatMayGo(kind);
        second.close();
        assertThat(onKeys("ZCARD", holdersKey(kind))).containsExactly("1");
        evictAllThatMayGo(kind);
        first.close();
        assertThat(onKeys("PTTL", "*")).doesNotContain("-1");
        assertThat(newClientsRival(kind).tryAcquire()).isPresent();
    }

    @ParameterizedTest
    @EnumSource(names = {"READER", "PERMIT"})
    @Tag("full")
    void aReaderOrPermitWhoseKeysAreEvictedIsStillRenewedAndCanBeForcedOut(Kind kind) throws Exception {
        limitMemory("volatile-lru");
        Latchkey operator = newLatchkey();
        Lease lease = newClients(kind, DEFAULTS.withLease(SHORT_LEASE)).acquire(PATIENCE);
        throughout(SHORT_LEASE.plusMillis(500), () -> {
            evictAllThatMayGo(kind);
            assertThat(lease.isValid()).isTrue();
        });

        HeldLock seen = (kind == READER ? operator.heldLock(name) : operator.heldSemaphore(name)).orElseThrow();
        evictAllThatMayGo(kind);
        assertThat(seen.forceUnlock()).isTrue();
        kind.rival().of(operator, name).tryAcquire().orElseThrow().close();
        awaitNothingWithoutATtl();
    }

    @ParameterizedTest
    @EnumSource(names = {"READER", "PERMIT"})
    @Tag("full")
    void whatADeadReaderOrPermitLeavesIsSweptByAnyLockInItsSlot(Kind kind) throws Exception {
        limitMemory("volatile-lru");
        Locks client = newClient();
        kind.of(client, name).withFixedLease(SHORT_LEASE).acquire(PATIENCE);
        assertThat(onKeys("PTTL", holdersKey(kind))).containsExactly("-1");

        eventually(() -> {
            client.lock("{" + kind.keyOf(key) + "}").acquire(PATIENCE).close();
            assertThat(onKeys("PTTL", "*")).doesNotContain("-1");
        });
    }

    @Test
    void aDowngradedReaderKeepsWritersOutThoughItsKeysAreEvicted() throws Exception {
        limitMemory("volatile-lru");
        DistributedReadWriteLock lock = newClientsReadWriteLock();
        DistributedLock rival = newClientsLock();
        Lease writer = lock.writeLock().acquire(PATIENCE);
        evictAllThatMayGo(READER);
        Lease reader = lock.downgrade(writer);
        evictAllThatMayGo(READER);
        assertThat(rival.tryAcquire()).isEmpty();
        reader.close();
        rival.tryAcquire().orElseThrow().close();
        awaitNothingWithoutATtl();
    }

    /** Redis may take any key that has a TTL. */
    private void evictAllThatMayGo(Kind kind) {
        evict(kind.keyOf(key));
        if (!onKeys("PTTL", holdersKey(kind)).contains("-1")) {
            onKeys("DEL", holdersKey(kind));
        }
    }

    @Test
    void aDetachedLeaseOutlivesTheEvictionOfItsKey() {
        limitMemory("volatile-lru");
        DetachedLease lease = newLatchkey().detachedLease(name, name);
        long token = lease.tryAcquire(PATIENCE.multipliedBy(4)).orElseThrow().token();
        evict(key);
        assertThat(newClientsLock().tryAcquire()).as("a second holder").isEmpty();
        evict(key);
        assertThat(lease.renew().token()).isEqualTo(token);
        evict(key);
        lease.release();
        assertThat(newClientsLock().tryAcquire()).isPresent();
    }
}
