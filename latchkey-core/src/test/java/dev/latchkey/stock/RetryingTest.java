package dev.latchkey.stock;

import static dev.latchkey.stock.ConsumingContract.isBad;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.testing.SingleServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** When failing events are tried again. The tests age them in Redis instead of waiting out their pauses. */
@Execution(CONCURRENT)
class RetryingTest extends StockFixture {
    private static final String GROUP = "mail";

    private final Queue<SaleEvent> seen = new ConcurrentLinkedQueue<>();

    RetryingTest() {
        super(SingleServer.start());
    }

    @Test
    void thePauseDoublesUpToAMinuteWhicheverConsumerTries() {
        sale.cancel("bad");
        int tries = 3;
        for (long seconds : List.of(10L, 20L, 40L, 60L, 60L)) {
            Instant before = redisTime();
            List<SaleEvent> failed = failUntil(1, tries++);
            assertThat(sale.failingEvents(GROUP, 1).get(0).nextTry().minus(ofSeconds(seconds)))
                    .isBetween(before, redisTime());
            age(GROUP, "failed", failed);
        }
    }

    @Test
    void anEventThatIsNotDueIsLeftAloneAndOneBehindHundredsOfThoseIsFound() {
        ids("bad", 250).forEach(sale::cancel);
        List<SaleEvent> failed = failUntil(250, 1);
        claim(GROUP, "failed", failed, "RETRYCOUNT", "9");
        SaleEvent last = failed.get(249);
        age(GROUP, "failed", List.of(last));

        closeLater(sale.consume(GROUP, seen::add));

        eventually(() -> assertThat(seen).containsExactly(last));
    }

    @Test
    void retriesThatFailSlowlyLeaveMostOfTheTimeToOtherEvents() {
        atOnce(ids("bad", 10), sale::cancelAsync);
        failUntil(10, 1);
        ageFailing(GROUP);
        atOnce(ids("good", 500), sale::cancelAsync);
        Duration slow = ofMillis(100);
        AtomicInteger good = new AtomicInteger();
        AtomicLong failedNanos = new AtomicLong(System.nanoTime() - PATIENCE.toNanos());
        Queue<Duration> gaps = new ConcurrentLinkedQueue<>();

        closeLater(sale.consume(GROUP, event -> {
            if (isBad(event) && good.get() < 500) {
                gaps.add(Duration.ofNanos(System.nanoTime() - failedNanos.get()));
                letPass(slow);
                failedNanos.set(System.nanoTime());
            }
            refuseBad(event);
            good.incrementAndGet();
        }));

        eventually(() -> assertThat(good).hasValue(500));
        assertThat(gaps).isNotEmpty().allSatisfy(gap -> assertThat(gap).isGreaterThan(slow.multipliedBy(3)));
    }

    @Test
    void aRetryThatHangsStaysListedAndIsTakenOver() throws Exception {
        sale.cancel("bad");
        List<SaleEvent> failed = failUntil(1, 3);
        age(GROUP, "failed", failed);
        hangOnNextEvent(GROUP);
        closeLater(sale.consume(GROUP, seen::add));
        sale.cancel("good");
        eventually(() -> assertThat(seen).hasSize(1).doesNotContainAnyElementsOf(failed));
        assertThat(sale.failingGroups()).isEqualTo(Map.of(GROUP, 1L));

        age(GROUP, "retrying", failed);

        eventually(() -> assertThat(seen).containsAll(failed));
    }

    private static void refuseBad(SaleEvent event) {
        assertThat(isBad(event)).isFalse();
    }

    /** Runs a consumer until this many events have each failed this often, and returns them. */
    private List<SaleEvent> failUntil(int events, int tries) {
        try (Subscription consumer = sale.consume(GROUP, RetryingTest::refuseBad)) {
            eventually(() -> assertThat(sale.failingEvents(GROUP, 1_000))
                    .hasSize(events)
                    .allMatch(failing -> failing.tries() >= tries));
        }
        return sale.failingEvents(GROUP, 1_000).stream()
                .map(FailingEvent::event)
                .toList();
    }
}
