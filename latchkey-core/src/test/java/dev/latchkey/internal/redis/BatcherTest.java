package dev.latchkey.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which requests share a call, and when it leaves. The simulation adds faults. */
class BatcherTest {
    private static final int MAX_WEIGHT = 3;
    private static final Lane LANE = new Lane(1, "", false);
    private static final Lane OTHER = new Lane(2, "", false);
    private static final Lane PROVISIONAL = new Lane(1, "key", true);

    private final FakeRedis redis = new FakeRedis();
    private final Batcher<Lane> batcher =
            new Batcher<>(redis.runner, lane -> new Call(FakeRedis.SCRIPT, lane.slot()), MAX_WEIGHT);
    private final List<String> ends = new ArrayList<>();

    @Test
    void requestsShareACallOnlyWhileTwoAreOutAndKeepTheirOrder() {
        send(LANE, "a", "b", "c", "d", "e", "f");
        assertThat(calls()).containsExactly("a", "b");

        redis.sent().get(0).answer(1L);
        redis.sent().get(1).answer(2L);
        assertThat(calls()).containsExactly("a", "b", "cde", "f");
        assertThat(batcher.idle()).isNotDone();

        redis.sent().get(2).answer(3L, 4L, 5L);
        redis.sent().get(3).answer(6L);
        assertThat(ends).containsExactly("a=1", "b=2", "c=3", "d=4", "e=5", "f=6");
        assertThat(batcher.idle()).isDone();
    }

    @Test
    void aFullLaneDoesNotHoldUpAnother() {
        send(LANE, "a", "b", "c");
        send(OTHER, "x");

        assertThat(calls()).containsExactly("a", "b", "x");
    }

    @Test
    void aRejectedCallIsTakenApartSoThatOnlyTheBadRequestFails() {
        batcher.add(LANE, request("a", () -> {}));
        send(LANE, "b");
        redis.last().refuse("OOM command not allowed");
        assertThat(calls()).containsExactly("ab", "a", "b");

        redis.sent().get(1).refuse("OOM command not allowed");
        redis.sent().get(2).answer(2L);
        assertThat(ends).containsExactly("a refused", "b=2");
    }

    @Test
    void aRequestsTimeoutCountsFromWhenItWasQueued() {
        send(LANE, "a", "b", "c");
        redis.clock.advance(FakeRedis.TIMEOUT);

        assertThat(ends).containsExactly("a unknown", "b unknown", "c refused");
        assertThat(calls()).containsExactly("a", "b");
    }

    @Test
    void aRequestIsSentAlthoughItsLaneChangedBeforeTheFlush() {
        batcher.add(PROVISIONAL, request("a", () -> {}));
        batcher.flush(LANE);
        redis.clock.advance(Duration.ZERO);

        assertThat(calls()).containsExactly("a");
    }

    @Test
    void aFollowUpIsSentAlthoughItsLaneChangedBeforeTheReply() {
        batcher.add(PROVISIONAL, request("a", () -> batcher.add(LANE, request("b", () -> {}))));
        redis.clock.advance(Duration.ZERO);
        redis.last().answer(1L);
        redis.clock.advance(Duration.ZERO);

        assertThat(calls()).containsExactly("a", "b");
    }

    private void send(Lane lane, String... names) {
        for (String name : names) {
            batcher.add(lane, request(name, () -> {}));
            batcher.flush(lane);
        }
    }

    /** Returns the names of each call's requests, which are its only arguments that are one letter. */
    private List<String> calls() {
        return redis.sent().stream()
                .map(sent -> String.join(
                        "",
                        sent.arguments().stream()
                                .filter(argument -> argument.matches("[a-z]"))
                                .toList()))
                .toList();
    }

    private Batcher.Request request(String name, Runnable afterReply) {
        return new Batcher.Request() {
            @Override
            public void writeTo(Call call) {
                call.arg(name);
            }

            @Override
            public void replied(Reply reply) {
                ends.add(name + "=" + reply.nextLong());
                afterReply.run();
            }

            @Override
            public void failed(Failure failure) {
                ends.add(name + (failure.mayHaveRun() ? " unknown" : " refused"));
            }
        };
    }
}
