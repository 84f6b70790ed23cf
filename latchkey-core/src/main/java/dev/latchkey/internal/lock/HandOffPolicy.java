package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.waiting.WaitState;
import dev.latchkey.internal.waiting.Waiter;
import dev.latchkey.lock.LeaseKind;

/**
 * Decides when a closed lease's grant goes straight to the next waiter in this client, without a call to Redis. The next lease
 * needs a token of its own, so a client with several waiters reserves a block of them. Not thread-safe.
 *
 * <p>A grant goes only to a waiter with the same terms, so a dead holder's key never lives by another's lease. A fixed lease is
 * claimed with a slice to spare, so that each holder in the slice has the whole of it.
 */
final class HandOffPolicy implements WaitState.TokenPolicy {
    /** With {@link #SLICE_NANOS}, this bounds how far a client can overtake the others. */
    private static final int MAX_HAND_OFFS = 64;

    private static final long SLICE_MILLIS = 10;
    private static final long SLICE_NANOS = MILLISECONDS.toNanos(SLICE_MILLIS);

    /** A slice, and the allowance for clock drift during it. */
    private static final long SPARE_MILLIS = SLICE_MILLIS + 1;

    /**
     * This long after an owner id was read in Redis, its grant can no longer be handed off, so the id stands for one lease.
     * Redis does not hear of hand-offs, but they end within a slice of the key's first being written. The margin is for the
     * drift between two machines' clocks.
     */
    static final long SETTLE_NANOS = SLICE_NANOS + MILLISECONDS.toNanos(2);

    private final long maxLeaseMillis;

    /** The last grant was released while a caller here was waiting, so hand-offs are likely on the next. */
    private boolean contended;

    HandOffPolicy(LeaseSettings settings) {
        this.maxLeaseMillis = settings.maxLease().toMillis();
    }

    @Override
    public int tokensWanted(LeaseTerms terms, int furtherWaiters) {
        return canHandOff(terms) && (contended || furtherWaiters > 0) ? 1 + MAX_HAND_OFFS : 1;
    }

    @Override
    public long spareMillis(LeaseTerms terms, int tokens) {
        return tokens > 1 && !terms.renewed() ? SPARE_MILLIS : 0;
    }

    boolean allows(Grant grant, Waiter next, long nowNanos) {
        // A guest's renewal may have extended the key far beyond a fixed lease.
        return next.terms().equals(grant.terms())
                && isInSlice(grant, nowNanos)
                && (grant.terms().renewed() || !grant.hasHadGuests());
    }

    /** Returns whether this waiter may read under a writer's grant, whose key must not be in doubt. */
    boolean allowsGuest(Grant host, Waiter next, long nowNanos) {
        return next.terms().kind() == LeaseKind.READ
                && isPlain(next.terms())
                && isPlain(host.terms())
                && isInSlice(host, nowNanos)
                && !host.isReclaiming();
    }

    /** Returns when this grant can no longer be handed off. */
    long endNanos(Grant grant) {
        return grant.claimedNanos() + SLICE_NANOS;
    }

    private boolean isInSlice(Grant grant, long nowNanos) {
        return canHandOff(grant.terms()) && grant.hasToken() && grant.isYoungerThan(SLICE_NANOS, nowNanos);
    }

    /**
     * A reader that has to wait does so for a writer, which a hand-off between readers would hold up. And no key may outlive a
     * quorum's maximum lease, after which a restarted server votes again.
     */
    private boolean canHandOff(LeaseTerms terms) {
        return (terms.kind() == LeaseKind.EXCLUSIVE || terms.kind() == LeaseKind.PERMIT)
                && terms.minimumHoldMillis() == 0
                && (terms.renewed() || terms.leaseMillis() + SPARE_MILLIS <= maxLeaseMillis);
    }

    private static boolean isPlain(LeaseTerms terms) {
        return terms.renewed() && terms.minimumHoldMillis() == 0;
    }

    void granted() {
        contended = false;
    }

    void released(int waiters) {
        contended = waiters > 0;
    }
}
