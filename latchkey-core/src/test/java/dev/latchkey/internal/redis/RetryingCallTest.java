package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.redis.connection.Command;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What one call reports after each kind of trouble. The simulation combines them. */
class RetryingCallTest {
    private final FakeRedis redis = new FakeRedis();
    private final List<Reply> replies = new ArrayList<>();
    private final List<Failure> failures = new ArrayList<>();

    @Test
    void aScriptThatRedisDoesNotKnowIsSentInFullAndDoesNotCountAsResent() {
        run(call());
        redis.last().refuse("NOSCRIPT No matching script.");
        redis.last().answer(1L);

        assertThat(redis.sent())
                .extracting(sent -> sent.command().name())
                .containsExactly(Command.Name.EVALSHA, Command.Name.EVAL);
        assertThat(replies).extracting(Reply::resent).containsExactly(false);
    }

    @Test
    void aReplyAfterALostOneSaysThatTheCallWasResent() {
        run(call());
        redis.cut();
        redis.last().answer(1L);

        assertThat(replies).extracting(Reply::resent).containsExactly(true);
    }

    @Test
    void aRefusalIsCertainOnlyIfNoEarlierCopyWentUnanswered() {
        run(call());
        redis.last().refuse("OOM command not allowed");
        run(call());
        redis.cut();
        redis.last().refuse("OOM command not allowed");

        assertThat(failures).extracting(Failure::mayHaveRun).containsExactly(false, true);
    }

    @Test
    void aCallEndsAtItsDeadlineAndALateReplyIsDropped() {
        run(call());
        redis.clock.advance(FakeRedis.TIMEOUT.minusNanos(1));
        assertThat(failures).isEmpty();

        redis.clock.advance(Duration.ofNanos(1));
        redis.last().answer(1L);
        assertThat(failures).extracting(Failure::mayHaveRun).containsExactly(true);
        assertThat(replies).isEmpty();
    }

    @Test
    void aCallThatTimesOutInAGracePeriodIsNeverSent() {
        redis.grace = new GracePeriod(0, FakeRedis.TIMEOUT.plusSeconds(1).toNanos(), 0);
        run(call().afterGrace());
        redis.clock.advance(FakeRedis.TIMEOUT.multipliedBy(2));

        assertThat(redis.sent()).isEmpty();
        assertThat(failures).extracting(Failure::mayHaveRun).containsExactly(false);
        assertThat(failures.get(0).message()).contains("grace period");
    }

    @Test
    void aWriteCountsOnlyOnceEnoughReplicasHaveIt() {
        redis.replicas = 2;
        run(call().acknowledged());
        redis.sent().get(0).answer(7L);
        redis.last().answer(1L);
        assertThat(replies).isEmpty();

        assertThat(redis.last().command().name()).isEqualTo(Command.Name.WAIT);
        redis.last().answer(2L);
        assertThat(replies).extracting(Reply::nextLong).containsExactly(7L);
    }

    @Test
    void aWaitThatLosesItsSocketSendsTheWriteAgain() {
        redis.replicas = 1;
        run(call().acknowledged());
        redis.sent().get(0).answer(7L);
        redis.cut();

        assertThat(redis.connection().sent)
                .extracting(sent -> sent.command().name())
                .containsExactly(Command.Name.EVALSHA, Command.Name.WAIT);
        assertThat(replies).isEmpty();
    }

    @Test
    void aWaitCoversTheCallsThatAreAnsweredBeforeItAndNoLaterOne() {
        redis.replicas = 1;
        IntStream.range(0, 3).forEach(unused -> run(call().acknowledged()));
        assertThat(redis.sent())
                .extracting(sent -> sent.command().name())
                .containsExactly(Command.Name.EVALSHA, Command.Name.WAIT, Command.Name.EVALSHA, Command.Name.EVALSHA);

        redis.sent().get(0).answer(1L);
        redis.sent().get(1).answer(1L);
        redis.sent().get(2).answer(2L);
        redis.sent().get(3).answer(3L);
        assertThat(replies).hasSize(1);

        assertThat(redis.sent()).hasSize(5);
        redis.last().answer(1L);
        assertThat(replies).extracting(Reply::nextLong).containsExactly(1L, 2L, 3L);
        assertThat(redis.sent()).hasSize(5);
    }

    @Test
    void theTimeThatACallIsHeldUpInRedisDoesNotCountAsTheReplicasSilence() {
        List<Long> silentSinceNanos = new ArrayList<>();
        redis.policy = () -> new ReplicaPolicy() {
            @Override
            public boolean applies() {
                return true;
            }

            @Override
            public int required() {
                return 1;
            }

            @Override
            public boolean isEnough(int wanted, long acknowledging, long sentNanos) {
                silentSinceNanos.add(sentNanos);
                return false;
            }
        };
        run(call().acknowledged());
        redis.clock.advance(Duration.ofMillis(900));
        long answeredNanos = redis.clock.nowNanos();
        redis.sent().get(0).answer(7L);
        redis.sent().get(1).answer(0L);

        assertThat(silentSinceNanos).containsExactly(answeredNanos);
    }

    @Test
    void closingEndsCallsInFlightAndRefusesLaterOnes() {
        run(call());
        assertThat(redis.runner.close()).isDone();
        run(call());
        redis.clock.advance(FakeRedis.TIMEOUT.multipliedBy(2));

        assertThat(failures).extracting(Failure::kind).containsOnly(Failure.Kind.CLOSED);
        assertThat(failures).extracting(Failure::mayHaveRun).containsExactly(true, false);
        assertThat(redis.sent()).hasSize(1);
    }

    private static Call call() {
        return new Call(FakeRedis.SCRIPT, 0).key("key".getBytes(UTF_8));
    }

    private void run(Call call) {
        redis.runner.run(call, Receiver.of(replies::add, failures::add));
    }
}
