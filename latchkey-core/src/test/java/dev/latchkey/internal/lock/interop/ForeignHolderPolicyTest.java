package dev.latchkey.internal.lock.interop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.Claim.Rival;
import org.junit.jupiter.api.Test;

/** Times are in milliseconds. */
class ForeignHolderPolicyTest {
    private static final long POLL = 30;

    private final ForeignHolderPolicy policy = new ForeignHolderPolicy();

    @Test
    void onlyALongUnbrokenRunPausesForRivalsNotYetSeen() {
        assertThat(pauseAfterHold(0, 150)).isZero();
        assertThat(pauseAfterHold(150, 210)).isEqualTo(4);
        assertThat(pauseAfterHold(214, 400)).isZero();
        assertThat(pauseAfterHold(1000, 1100)).as("after a rest").isZero();
    }

    @Test
    void clientsOfTheQueueNeverPauseForEachOther() {
        refuse(Rival.QUEUED, "latchkey:a", 30_000, 0);
        assertThat(policy.pauseWhenWokenNanos(nanos(100))).isZero();
        assertThat(pauseAfterHold(100, 150)).isZero();
        assertThat(policy.knowsOfAnotherProgram(nanos(150))).isFalse();
    }

    @Test
    void afterItsOwnTurnAClientSharesWithAnotherProgramUntilThatHasLongGone() {
        refuse(Rival.FOREIGN, "old", 30_000, 0);
        assertThat(pauseAfterHold(5, 30)).isZero();
        assertThat(pauseAfterHold(30, 60)).isEqualTo(15);
        assertThat(policy.pauseWhenWokenNanos(nanos(100))).isEqualTo(nanos(15));
        assertThat(policy.knowsOfAnotherProgram(nanos(100))).isTrue();

        assertThat(pauseAfterHold(11_000, 11_050)).isZero();
        assertThat(policy.pauseWhenWokenNanos(nanos(11_100))).isZero();
        assertThat(policy.knowsOfAnotherProgram(nanos(11_100))).isFalse();
    }

    @Test
    void aKeyThatIsTakenAgainIsPolledFastAndOneLongHoldIsNot() {
        assertThat(refuse(Rival.FOREIGN, "old", 30_000, 0)).isEqualTo(POLL);
        assertThat(refuse(Rival.FOREIGN, "old", 29_970, 30)).isEqualTo(POLL);
        assertThat(refuse(Rival.FOREIGN, "old", 29_999, 60)).isEqualTo(2);
        assertThat(refuse(Rival.FOREIGN, "old", 29_000, 1059)).isEqualTo(POLL);
        assertThat(refuse(Rival.FOREIGN, "other", -1, 1090)).isEqualTo(2);
        assertThat(refuse(Rival.FOREIGN, "other", -1, 2000)).isEqualTo(POLL);
    }

    @Test
    void anotherProgramThatWinsTheLockHasATurnBeforePollsSpeedUp() {
        refuse(Rival.FOREIGN, "first", -1, 0);
        assertThat(refuse(Rival.FOREIGN, "second", -1, 30)).isEqualTo(2);
        pauseAfterHold(32, 40);
        assertThat(refuse(Rival.FOREIGN, "third", -1, 41)).isEqualTo(POLL);
        assertThat(refuse(Rival.FOREIGN, "fourth", -1, 71)).isEqualTo(2);
        assertThat(refuse(Rival.QUEUED, "latchkey:a", -1, 73)).isEqualTo(POLL);
        assertThat(refuse(Rival.FOREIGN, "fifth", -1, 80)).isEqualTo(POLL);
    }

    @Test
    void aKeyThatIsRetakenBetweenQuickPollsIsClaimedWithNoPauseForAQuarterOfEachSecond() {
        refuse(Rival.FOREIGN, "hold 0", -1, 0);
        assertThat(refuse(Rival.FOREIGN, "hold 1", -1, 30)).isEqualTo(2);
        assertThat(refuse(Rival.FOREIGN, "hold 1", -1, 40)).isEqualTo(2);
        for (long since = 0; since < 3000; since += 10) {
            assertThat(refuse(Rival.FOREIGN, "hold at " + since, -1, 50 + since))
                    .as("%d ms after the second retake", since)
                    .isEqualTo(since % 1000 < 250 ? 0 : 2);
        }
    }

    @Test
    void aBurstThatWinsEndsAndNeedsNoRest() {
        for (long start = 0; start < 300; start += 100) {
            assertThat(refuse(Rival.FOREIGN, "first", -1, start)).isEqualTo(POLL);
            assertThat(refuse(Rival.FOREIGN, "second", -1, start + 30)).isEqualTo(2);
            assertThat(refuse(Rival.FOREIGN, "third", -1, start + 50)).isZero();
            pauseAfterHold(start + 70, start + 90);
        }
    }

    private long pauseAfterHold(long from, long to) {
        policy.granted(nanos(from));
        policy.released(nanos(to));
        return NANOSECONDS.toMillis(policy.resumeNanos()) - to;
    }

    private long refuse(Rival rival, String holder, long ttl, long now) {
        return NANOSECONDS.toMillis(policy.refused(new Claim.Refused(holder, nanos(POLL), rival, ttl), nanos(now)));
    }

    private static long nanos(long millis) {
        return MILLISECONDS.toNanos(millis);
    }
}
