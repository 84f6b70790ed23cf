package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.Waits;
import dev.latchkey.lock.LeaseKind;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What the callers of one {@link Simulation} ask for. Each run draws its own mix, since a run with a little of everything
 * would seldom get far with anything: a hand-off, for one, needs several waiters in a row on plain terms.
 */
final class Scenario {
    static final Duration LEASE = Duration.ofMillis(300);
    static final Duration TIMEOUT = Duration.ofMillis(200);
    static final long POLL_MILLIS = 800;
    static final long BLIND_POLL_MILLIS = 30;

    private static final int NEVER = Integer.MAX_VALUE;
    private static final List<Long> WAITS_NANOS = List.of(
            0L, MILLISECONDS.toNanos(5), MILLISECONDS.toNanos(100), MILLISECONDS.toNanos(5_000), Waits.FOREVER_NANOS);

    /** The modes that the callers on one key may use. */
    private static final List<List<Mode>> MIXES = List.of(
            List.of(Mode.EXCLUSIVE),
            List.of(Mode.LEADER, Mode.LEADER, Mode.EXCLUSIVE),
            List.of(Mode.READ, Mode.EXCLUSIVE),
            List.of(Mode.READ, Mode.EXCLUSIVE, Mode.EXCLUSIVE),
            List.of(Mode.READ, Mode.READ, Mode.READ, Mode.READ, Mode.EXCLUSIVE, Mode.EXCLUSIVE, Mode.LEADER),
            List.of(Mode.permit(1, 1)),
            List.of(Mode.permit(3, 3)),
            List.of(Mode.permit(2, 2), Mode.permit(3, 2)),
            List.of(Mode.permit(1, 1), Mode.permit(2, 2), Mode.permit(3, 2), Mode.permit(3, 3)));

    private final SimulatedWorld world;
    private final List<Mode> modes;
    private final Claim.Rival rivals;
    private final long pollMillis;
    private final int fixedOneIn;
    private final int minimumOneIn;

    Scenario(SimulatedWorld world) {
        this.world = world;
        this.modes = world.pick(MIXES);
        // A quorum has no readers and no permits.
        boolean isShared = modes.stream().anyMatch(mode -> mode.kind().isShared());
        this.rivals =
                world.pick(isShared ? List.of(Claim.Rival.QUEUED, Claim.Rival.FOREIGN) : List.of(Claim.Rival.values()));
        this.pollMillis = rivals == Claim.Rival.QUEUED ? POLL_MILLIS : BLIND_POLL_MILLIS;
        this.fixedOneIn = world.pick(List.of(NEVER, NEVER, 8, 3, 1));
        this.minimumOneIn = world.pick(List.of(NEVER, NEVER, 8, 2));
    }

    LeaseSettings newSettings() {
        Optional<Duration> maxHold = world.oneIn(4) ? Optional.of(LEASE) : Optional.empty();
        return new LeaseSettings(LEASE, LeaseSettings.LONGEST, maxHold, TIMEOUT);
    }

    boolean hasReaders() {
        return modes.contains(Mode.READ);
    }

    Mode nextMode() {
        return world.pick(modes);
    }

    LeaseTerms nextTerms(LeaseSettings settings, Mode mode) {
        LeaseTerms terms = settings.renewedTerms().withMode(mode);
        if (mode.kind() == LeaseKind.LEADER) {
            return terms;
        }
        if (world.oneIn(fixedOneIn)) {
            terms = settings.fixedTerms(terms, Duration.ofMillis(world.pick(List.of(20, 500))));
        }
        return world.oneIn(minimumOneIn)
                ? terms.withMinimumHold(Duration.ofMillis(world.pick(List.of(5, 150, 1_000))))
                : terms;
    }

    long nextWaitNanos(Mode mode) {
        return mode.kind() == LeaseKind.LEADER ? Waits.FOREVER_NANOS : world.pick(WAITS_NANOS);
    }

    /** Works out the pause as {@link ClaimRequest} does. */
    Claim.Refused refusal(String holder, long nanosLeft) {
        long millisLeft = nanosLeft < 0 ? -1 : NANOSECONDS.toMillis(nanosLeft);
        long pauseMillis = millisLeft < 0 ? pollMillis : Math.min(pollMillis, millisLeft + 1);
        return new Claim.Refused(holder, MILLISECONDS.toNanos(pauseMillis), rivals, millisLeft);
    }

    @Override
    public String toString() {
        return modes + " with " + rivals + " rivals";
    }
}
