package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.MinimumHolds;
import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.lease.Reclaim;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.lock.interop.ForeignHolderPolicy;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.WaitState;
import dev.latchkey.internal.waiting.Waiter;
import dev.latchkey.internal.waiting.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** Orders of events that come too seldom for the usual runs of the {@link Simulation}. */
class LockStateTest implements WaitState.Effects {
    private static final long NOW = 1;
    private static final LeaseSettings SETTINGS =
            new LeaseSettings(Scenario.LEASE, LeaseSettings.LONGEST, Optional.empty(), Scenario.TIMEOUT);
    private static final LeaseTerms HELD_A_MINUTE = SETTINGS.renewedTerms().withMinimumHold(Duration.ofMinutes(1));
    private static final LeaseTerms FIXED_AND_HELD = SETTINGS.fixedTerms(HELD_A_MINUTE, Duration.ofMillis(20));

    private final List<Claim> claims = new ArrayList<>();
    private final List<Reclaim> reclaims = new ArrayList<>();
    private final List<Release> releases = new ArrayList<>();
    private final LockState state = new LockState(
            SETTINGS,
            mode -> "latchkey:1:" + claims.size() + ":@",
            new ForeignHolderPolicy(),
            new Semaphore(MinimumHolds.MAX_WATCHED),
            this);

    @Test
    void aPermitThatAnEarlierServerMayHaveGrantedIsClaimedAnew() {
        Waiter waiter = arrive(waiter(SETTINGS.renewedTerms().withMode(Mode.permit(3, 3))));
        state.serverChanged(NOW);
        state.answered(claims.get(0), new Claim.Granted(1, 1), true, NOW);
        assertThat(waiter.lease()).isNull();
        assertThat(releases)
                .extracting(Release::owner)
                .containsExactly(claims.get(0).owner());

        state.answered(claims.get(1), new Claim.Granted(2, 1), false, NOW);
        assertThat(waiter.lease().token()).isEqualTo(2);
    }

    @Test
    void theRefusalOfALeasesReclaimDoesNotEndItsMinimumHold() {
        LeaseState lease = acquire(HELD_A_MINUTE);
        state.serverChanged(NOW);
        state.close(lease, NOW);
        state.serverChanged(NOW);
        state.reclaimEnded(lease.grant(), reclaims.get(0), Renewal.LOST, NOW);
        reclaims.clear();
        state.serverChanged(NOW);
        assertThat(reclaims)
                .extracting(Reclaim::owner)
                .containsExactly(releases.get(0).minimumHoldOwner());
    }

    @Test
    void aFixedLeaseThatOutlastsItsClientKeepsItsMinimumHold() {
        LeaseState lease = acquire(FIXED_AND_HELD);
        lease.stopWaitingForHolder();
        state.close(lease, NOW);
        assertThat(releases).extracting(release -> release.keepMillis(NOW)).containsExactly(60_000L);
    }

    @Test
    void aFixedLeaseThatWasReleasedWhenItRanOutIsNotReleasedAgain() {
        LeaseState lease = acquire(FIXED_AND_HELD);
        state.close(lease, NOW + MILLISECONDS.toNanos(20));
        assertThat(releases).hasSize(1);
    }

    @Test
    void aFixedGrantThatAReaderMayHaveExtendedIsNotHandedOff() {
        LeaseTerms fixed = SETTINGS.fixedTerms(SETTINGS.renewedTerms(), Duration.ofMillis(20));
        LeaseState gate = acquire(SETTINGS.renewedTerms());
        Waiter first = arrive(Waiter.forLease(fixed, Waits.FOREVER_NANOS, "thread", null));
        Waiter second = arrive(Waiter.forLease(fixed, Waits.FOREVER_NANOS, "thread", null));
        state.close(gate, NOW);
        state.answered(claims.get(1), new Claim.Granted(2, claims.get(1).tokens()), false, NOW);
        Waiter reader =
                arrive(waiter(SETTINGS.renewedTerms().withMode(Mode.READ)).underWriter(2));

        state.close(reader.lease(), NOW);
        state.close(first.lease(), NOW);

        assertThat(second.lease()).isNull();
    }

    private LeaseState acquire(LeaseTerms terms) {
        Waiter waiter = arrive(waiter(terms));
        state.answered(claims.get(0), new Claim.Granted(1, 1), false, NOW);
        waiter.lease().collect();
        return waiter.lease();
    }

    private Waiter arrive(Waiter waiter) {
        state.arrive(waiter, NOW);
        return waiter;
    }

    private static Waiter waiter(LeaseTerms terms) {
        return Waiter.forLease(terms, 0, "thread", null);
    }

    @Override
    public void claim(Claim claim) {
        claims.add(claim);
    }

    @Override
    public void reclaim(Grant grant, Reclaim reclaim) {
        reclaims.add(reclaim);
    }

    @Override
    public void release(Release release) {
        releases.add(release);
    }

    @Override
    public void renew(Grant grant) {}

    @Override
    public void decide(Waiter waiter, Waiter.Verdict verdict) {}

    @Override
    public void alert(Waiter waiter) {}

    @Override
    public void lost(LeaseState lease) {}

    @Override
    public void heldLong(LeaseState lease, long heldNanos) {}

    @Override
    public void waitedLong(Waiter waiter, long waitedNanos, String holder) {}
}
