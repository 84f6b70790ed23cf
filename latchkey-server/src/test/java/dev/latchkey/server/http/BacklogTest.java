package dev.latchkey.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.server.http.Backlog.Lane;
import dev.latchkey.server.http.Backlog.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class BacklogTest {
    private static final long WAIT = 100;
    private static final int QUEUED = 3;

    private final Backlog backlog = new Backlog(
            1, new Limits(Duration.ofSeconds(30), 100, 100, 100, QUEUED, Duration.ofNanos(WAIT)), Runnable::run);

    @Test
    void anOrderIsNotReadWhileOneAheadOfItMayStillClaimTheLastPlace() {
        Task first = add(Lane.NEW_ORDER, 0);
        Task second = add(Lane.NEW_ORDER, 0);

        assertThat(take(0)).isSameAs(first);
        assertThat(take(0)).isNull();
        assertThat(backlog.takePlace(0)).isTrue();
        backlog.finished(first);
        assertThat(take(0)).isNull();
        backlog.freePlace();
        assertThat(take(0)).isSameAs(second);
    }

    @Test
    void theRestOfAnOrderWaitsForAPlaceToo() {
        backlog.takePlace(0);
        Task body = add(Lane.BEGUN_ORDER, 0);

        assertThat(take(0)).isNull();
        backlog.freePlace();
        assertThat(take(0)).isSameAs(body);
    }

    @Test
    void anOrderIsLetGoWhenItsWaitIsOver() {
        Task order = add(Lane.NEW_ORDER, 0);
        backlog.takePlace(WAIT / 2);

        assertThat(take(WAIT - 1)).isNull();
        assertThat(take(WAIT)).isSameAs(order);
        assertThat(backlog.takePlace(WAIT)).isFalse();
    }

    @Test
    void noOrderWaitsOnceNoneHasGotAPlaceForThatLong() {
        backlog.takePlace(0);
        Task order = add(Lane.NEW_ORDER, WAIT);

        assertThat(take(WAIT)).isSameAs(order);
    }

    @Test
    void theOldestIsLetGoWhenTooManyWait() {
        backlog.takePlace(0);
        Task oldest = add(Lane.NEW_ORDER, 0);
        for (int more = 0; more < QUEUED; more++) {
            assertThat(take(0)).isNull();
            add(Lane.NEW_ORDER, 0);
        }

        assertThat(take(0)).isSameAs(oldest);
        assertThat(take(0)).isNull();
    }

    @Test
    void answersGoFirstAndOrdersAndOtherCallsTakeTurns() {
        Task order = add(Lane.NEW_ORDER, 0);
        add(Lane.NEW_ORDER, 0);
        Task other = add(Lane.OTHER, 0);
        add(Lane.OTHER, 0);
        Task answer = add(Lane.FIRST, 0);

        assertThat(run()).isSameAs(answer);
        assertThat(new Task[] {run(), run()}).containsExactlyInAnyOrder(order, other);
    }

    @Test
    void aStopWaitsForEarlierOrdersUntilTheyAreReadAndNotForLaterOnes() {
        Task earlier = add(Lane.NEW_ORDER, 1);
        add(Lane.NEW_ORDER, 3);

        take(3);
        assertThat(backlog.hasOrderFromBefore(2)).isTrue();
        backlog.finished(earlier);
        assertThat(backlog.hasOrderFromBefore(2)).isFalse();
    }

    @Test
    void gatheredCallsWaitForOtherWorkButNotForAnIdleService() {
        List<String> started = new ArrayList<>();
        backlog.gather(() -> started.add("first"), 0);
        backlog.gather(() -> started.add("second"), 0);
        Task other = add(Lane.OTHER, 0);

        assertThat(take(0)).isSameAs(other);
        assertThat(take(0)).isNull();
        assertThat(backlog.hasTaskToRun(0, true)).isTrue();
        backlog.take(0).run();
        assertThat(started).containsExactly("first", "second");
        assertThat(backlog.hasTaskToRun(0, true)).isFalse();
    }

    @Test
    void gatheredCallsGoAheadOfOtherWorkOnceTheyAreManyOrOld() {
        AtomicInteger started = new AtomicInteger();
        add(Lane.FIRST, 0);

        backlog.gather(started::incrementAndGet, 0);
        backlog.take(Backlog.MAX_GATHER_NANOS).run();
        assertThat(started).hasValue(1);

        IntStream.range(0, Backlog.MAX_GATHERED).forEach(call -> backlog.gather(started::incrementAndGet, 0));
        backlog.take(0).run();
        assertThat(started).hasValue(1 + Backlog.MAX_GATHERED);
    }

    /** As a worker does while another is at work. */
    private @Nullable Task take(long nowNanos) {
        return backlog.hasTaskToRun(nowNanos, false) ? backlog.take(nowNanos) : null;
    }

    private Task add(Lane lane, long sinceNanos) {
        Task task = new Task(lane, sinceNanos, () -> {});
        backlog.add(task);
        return task;
    }

    private Task run() {
        Task task = Objects.requireNonNull(take(0));
        backlog.finished(task);
        return task;
    }
}
