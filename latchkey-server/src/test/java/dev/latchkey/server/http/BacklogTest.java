package dev.latchkey.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.server.http.Backlog.Lane;
import dev.latchkey.server.http.Backlog.Task;
import java.time.Duration;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class BacklogTest {
    private static final long WAIT = 100;
    private static final int QUEUED = 3;

    private final Backlog backlog =
            new Backlog(1, new Limits(Duration.ofSeconds(30), 100, 100, 100, QUEUED, Duration.ofNanos(WAIT)));

    @Test
    void anOrderIsNotReadWhileOneAheadOfItMayStillClaimTheLastPlace() {
        Task first = add(Lane.NEW_ORDER, 0);
        Task second = add(Lane.NEW_ORDER, 0);

        assertThat(backlog.take(0)).isSameAs(first);
        assertThat(backlog.take(0)).isNull();
        assertThat(backlog.takePlace(0)).isTrue();
        backlog.finished(first);
        assertThat(backlog.take(0)).isNull();
        backlog.freePlace();
        assertThat(backlog.take(0)).isSameAs(second);
    }

    @Test
    void theRestOfAnOrderWaitsForAPlaceToo() {
        backlog.takePlace(0);
        Task body = add(Lane.BEGUN_ORDER, 0);

        assertThat(backlog.hasTaskToRun(0)).isFalse();
        backlog.freePlace();
        assertThat(backlog.take(0)).isSameAs(body);
    }

    @Test
    void anOrderIsLetGoWhenItsWaitIsOver() {
        Task order = add(Lane.NEW_ORDER, 0);
        backlog.takePlace(WAIT / 2);

        assertThat(backlog.take(WAIT - 1)).isNull();
        assertThat(backlog.take(WAIT)).isSameAs(order);
        assertThat(backlog.takePlace(WAIT)).isFalse();
    }

    @Test
    void noOrderWaitsOnceNoneHasGotAPlaceForThatLong() {
        backlog.takePlace(0);
        Task order = add(Lane.NEW_ORDER, WAIT);

        assertThat(backlog.take(WAIT)).isSameAs(order);
    }

    @Test
    void theOldestIsLetGoWhenTooManyWait() {
        backlog.takePlace(0);
        Task oldest = add(Lane.NEW_ORDER, 0);
        for (int more = 0; more < QUEUED; more++) {
            assertThat(backlog.take(0)).isNull();
            add(Lane.NEW_ORDER, 0);
        }

        assertThat(backlog.take(0)).isSameAs(oldest);
        assertThat(backlog.take(0)).isNull();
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

        backlog.take(3);
        assertThat(backlog.hasOrderFromBefore(2)).isTrue();
        backlog.finished(earlier);
        assertThat(backlog.hasOrderFromBefore(2)).isFalse();
    }

    private Task add(Lane lane, long sinceNanos) {
        Task task = new Task(lane, sinceNanos, () -> {});
        backlog.add(task);
        return task;
    }

    private Task run() {
        Task task = Objects.requireNonNull(backlog.take(0));
        backlog.finished(task);
        return task;
    }
}
