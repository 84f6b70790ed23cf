package dev.latchkey.lock;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Kind;
import dev.latchkey.testing.Leases;
import dev.latchkey.testing.SingleServerFixture;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Isolated("a lock is handed off only within 10 ms of its claim")
class FixedHandOffTest extends SingleServerFixture {
    private static final Duration LEASE = ofMinutes(1);
    private static final Duration VALIDITY = LEASE.minus(LEASE.dividedBy(100)).minusMillis(2);

    private long handedOffAfterNanos;

    @ParameterizedTest
    @EnumSource(names = {"LOCK", "PERMIT"})
    void theNextHolderHasItsWholeLeaseAndItsKeyLittleMore(Kind kind) {
        Lease lease = byHandOff(newClients(kind).withFixedLease(LEASE));

        Duration ttl = ofMillis(Long.parseLong(redis.call("PTTL", kind.keyOf(key))));
        Duration whole = LEASE.minusNanos(System.nanoTime() - handedOffAfterNanos);
        Duration left = lease.timeLeft();
        assertThat(left).isBetween(VALIDITY.minusNanos(System.nanoTime() - handedOffAfterNanos), VALIDITY);
        assertThat(ttl).isBetween(whole, LEASE.plusMillis(11));
    }

    @Test
    void aLeaseThatWasHandedOffEndsAsALossBeforeItsKeyExpires() throws Exception {
        Lease lease = byHandOff(newClients(Kind.LOCK).withFixedLease(ofMillis(500)));

        assertInvalidOnceTheKeyExpires(lease);
        resultOf(lossOf(lease));
        assertThatThrownBy(lease::close).hasMessageContaining("fixed lease of 500 ms ran out");
    }

    /** Tokens from Redis follow its clock in microseconds, so only a hand-off gives the very next one. */
    private Lease byHandOff(Leases leases) {
        AtomicReference<Lease> last = new AtomicReference<>();
        eventually(() -> {
            Lease gate = last.get() == null ? leases.acquire(PATIENCE) : last.get();
            CompletableFuture<Lease> first = leases.acquireAsync(PATIENCE);
            CompletableFuture<Lease> second = leases.acquireAsync(PATIENCE);
            var unused = gate.closeAsync();
            Lease before = resultOf(first);
            Thread.sleep(3); // Uses up part of the grant.
            handedOffAfterNanos = System.nanoTime();
            unused = before.closeAsync();
            last.set(resultOf(second));
            assertThat(last.get().token()).isEqualTo(before.token() + 1);
        });
        return last.get();
    }
}
