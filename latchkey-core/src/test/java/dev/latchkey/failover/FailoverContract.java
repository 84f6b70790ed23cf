package dev.latchkey.failover;

import static dev.latchkey.stock.Outcome.Status.SOLD_OUT;
import static dev.latchkey.testing.Kind.PERMIT;
import static dev.latchkey.testing.Kind.READER;
import static dev.latchkey.testing.Settings.DEFAULTS;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.Latchkey;
import dev.latchkey.RedisUnavailableException;
import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.localredis.ReplicatedTopology;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleRules;
import dev.latchkey.testing.Leases;
import dev.latchkey.testing.LockFixture;
import dev.latchkey.testing.Replicated;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What clients see when a primary is replaced. The lock, the value and the sale share a slot, and so a primary. */
@Execution(CONCURRENT)
abstract class FailoverContract<T extends ReplicatedTopology> extends LockFixture {
    /** Long enough that a busy machine causes no failover of its own. */
    static final Duration FAILURE_TIMEOUT = ofSeconds(2);

    final T servers;
    final LocalRedis primary;

    private final String sameSlot = "{" + key + "}";

    FailoverContract(T servers) {
        super(new Replicated(servers));
        this.servers = servers;
        this.primary = servers.primaryOf(key);
    }

    /** A builder that goes through a Lettuce client of the caller's. */
    abstract Latchkey.Builder throughCallersClient();

    @Test
    void everythingCarriesOnAfterAPlannedFailover() throws Exception {
        assertCarriesOn(Latchkey.builder(servers.url()), () -> servers.failOver(primary));
    }

    @Test
    @Tag("full")
    void everythingCarriesOnAfterACrash() throws Exception {
        assertCarriesOn(Latchkey.builder(servers.url()), () -> servers.killAndFailOver(primary));
    }

    @Test
    void aSilentPrimaryIsLeftThroughTheCallersClientToo() throws Exception {
        assertCarriesOn(throughCallersClient(), () -> {
            primary.freeze();
            return servers.awaitFailover(primary);
        });
    }

    @Test
    @Tag("full")
    void aReplacedPrimaryThatStillAnswersIsLeft() throws Exception {
        assertCarriesOn(Latchkey.builder(servers.url()), () -> {
            servers.partition(primary);
            return servers.awaitFailover(primary);
        });
    }

    private void assertCarriesOn(Latchkey.Builder builder, Supplier<LocalRedis> failover) throws Exception {
        Latchkey client = closeLater(DEFAULTS.withLease(ofSeconds(18)).connect(builder));
        Sale sale = client.createSale(sameSlot, SaleRules.none());
        sale.load(Map.of("BOOT", 2L));
        Order before = Order.of("before", "ann", "BOOT", 1);
        assertThat(sale.buy(before).accepted()).isTrue();
        Lease lease = client.lock(name).acquire(PATIENCE);
        FencedValue value = client.fencedValue(sameSlot);
        value.set(lease, "before");
        List<Lease> shared = takeSharedLeases(client);
        servers.awaitHealthy();

        LocalRedis successor = failover.get();

        assertThat(successor.call("PERSIST", key)).isEqualTo("1");
        eventually(() -> assertThat(successor.call("PTTL", key))
                .as("renewed on the successor")
                .doesNotStartWith("-"));
        assertThat(value.get(lease)).contains("before");
        value.set(lease, "after");
        assertThat(successor.call("GET", sameSlot)).isEqualTo("after");
        assertThat(sale.buy(before).repeat()).isTrue();
        assertThat(sale.buy(Order.of("after", "ann", "BOOT", 1)).accepted()).isTrue();
        assertThat(sale.buy(Order.of("late", "ann", "BOOT", 1)).status()).isEqualTo(SOLD_OUT);
        lease.close();
        assertThat(client.lock(name).acquire(PATIENCE).token()).isGreaterThan(lease.token());
        assertStillHeld(shared, client);
    }

    /** A reader and a permit in the lock's slot. */
    private List<Lease> takeSharedLeases(Latchkey client) throws InterruptedException {
        return List.of(
                READER.of(client, sameSlot).acquire(PATIENCE),
                PERMIT.of(client, sameSlot).acquire(PATIENCE));
    }

    private void assertStillHeld(List<Lease> shared, Latchkey rival) {
        List<Leases> rivals = List.of(READER.rival().of(rival, sameSlot), PERMIT.of(rival, sameSlot));
        assertThat(rivals).allSatisfy(each -> assertThat(each.tryAcquire()).isEmpty());
        assertThat(shared).allMatch(Lease::isValid);
        shared.forEach(Lease::close);
        assertThat(rivals).allSatisfy(each -> assertThat(each.tryAcquire()).isPresent());
    }

    @Test
    @Tag("full")
    void byDefaultAPromotionAfterStalledReplicationGivesNothingTwice() throws Exception {
        StalledReplication.assertNothingIsGivenTwice(
                () -> closeLater(DEFAULTS.connect(Latchkey.builder(servers.url()))),
                name,
                () -> servers.cutReplication(servers.replicasOf(primary).get(0)),
                () -> servers.killAndFailOver(primary));
    }

    @Test
    @Tag("full")
    void leasesThatThePromotedReplicaMissedArePutBack() throws Exception {
        Latchkey client = newLatchkey();
        servers.cutReplication(servers.replicasOf(primary).get(0));
        List<Lease> shared = takeSharedLeases(client);
        long token = client.detachedLease(name, name)
                .tryAcquire(ofMinutes(10))
                .orElseThrow()
                .token();

        servers.killAndFailOver(primary);

        Latchkey rival = newLatchkey();
        assertStillHeld(shared, rival);
        assertThat(rival.lock(name).tryAcquire()).isEmpty();
        assertThat(rival.detachedLease(name, name).renew().token()).isEqualTo(token);
    }

    @Test
    void withReplicasAPromotionGivesNoSecondHolder() throws Exception {
        Latchkey client =
                closeLater(IMPATIENT.connect(Latchkey.builder(servers.url()).replicas(1)));
        DistributedLock other = client.lock(sameSlot);
        Lease acknowledged = client.lock(name).acquire(PATIENCE);
        servers.cutReplication(servers.replicasOf(primary).get(0));
        assertThatThrownBy(other::tryAcquire).isInstanceOf(RedisUnavailableException.class);

        servers.killAndFailOver(primary);

        assertThat(newClientsLock().tryAcquire()).isEmpty();
        assertThat(acknowledged.isValid()).isTrue();
        assertUnavailable(other::tryAcquire, "replicas");
        servers.heal();
        assertThat(other.tryAcquire(PATIENCE)).isPresent();
    }
}
