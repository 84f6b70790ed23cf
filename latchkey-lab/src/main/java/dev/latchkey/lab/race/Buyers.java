package dev.latchkey.lab.race;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * The workload of one cell. Each buyer has a thread, and after a busy lock tries again after a random pause that grows.
 * Only the race's thread calls these methods.
 */
final class Buyers implements AutoCloseable {
    private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(60);
    private static final int LEAST_PAUSE_MILLIS = 5;
    private static final int FIRST_PAUSE_LIMIT_MILLIS = 20;
    private static final int LAST_PAUSE_LIMIT_MILLIS = 160;

    private final SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor("buyer-");
    private final Receipts receipts;
    private final int count;
    private CompletableFuture<?> allDone = CompletableFuture.allOf();
    private volatile boolean stopped;
    private volatile boolean dismissed;

    Buyers(Receipts receipts, int count) {
        this.receipts = receipts;
        this.count = count;
    }

    /** Spreads all buyers over these shops. Each buys unit after unit, until it hears that the stock is sold out. */
    void start(List<Shop> shops) {
        stopped = false;
        allDone = CompletableFuture.allOf(IntStream.range(0, count)
                .mapToObj(buyer -> threads.submitCompletable(() -> keepBuying(shops.get(buyer % shops.size()))))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Lets each buyer finish the purchase it has begun, and waits for that. */
    void stop() throws InterruptedException {
        stopped = true;
        awaitDone();
    }

    void awaitDone() throws InterruptedException {
        await(allDone);
    }

    /** Sends one more buyer for one unit. */
    CompletableFuture<Answer> sendOne(Shop shop, boolean retry) {
        return threads.submitCompletable(() -> buy(shop, retry));
    }

    /** Waits for something that the started buyers should bring about. */
    <T> T awaitEffect(CompletableFuture<T> event) throws InterruptedException {
        await(CompletableFuture.anyOf(event, allDone));
        if (!event.isDone()) {
            throw new IllegalStateException(
                    "The stock ran out before the fault had its effect. Did another program change the race's keys?");
        }
        return event.join();
    }

    /** Waits for as long as buyers keep getting answers. */
    <T> T await(Future<T> future) throws InterruptedException {
        while (receipts.sinceLast().compareTo(PROGRESS_TIMEOUT) <= 0) {
            try {
                return future.get(1, TimeUnit.SECONDS);
            } catch (TimeoutException notYet) {
                // Look at the progress again.
            } catch (ExecutionException e) {
                throw new IllegalStateException(requireNonNull(e.getCause()).getMessage(), e);
            }
        }
        throw new IllegalStateException(
                "No buyer was served for " + PROGRESS_TIMEOUT.toSeconds() + " s. Check that Redis is still up.");
    }

    /** Makes the buyers give up instead of trying again. */
    @Override
    public void close() {
        dismissed = true;
    }

    private boolean keepBuying(Shop shop) throws InterruptedException {
        boolean sold = true;
        while (sold && !stopped && !dismissed) {
            sold = buy(shop, true).sold();
        }
        return sold;
    }

    private Answer buy(Shop shop, boolean retry) throws InterruptedException {
        long startNanos = System.nanoTime();
        Answer answer = shop.deductStock();
        int pauseLimitMillis = FIRST_PAUSE_LIMIT_MILLIS;
        // A stalled order is never retried, because the nemesis is waiting for its answer.
        while (retry && !answer.sold() && !answer.soldOut() && !answer.wasStalled() && !dismissed) {
            Thread.sleep(ThreadLocalRandom.current().nextInt(LEAST_PAUSE_MILLIS, pauseLimitMillis));
            pauseLimitMillis = Math.min(2 * pauseLimitMillis, LAST_PAUSE_LIMIT_MILLIS);
            answer = shop.deductStock();
        }
        receipts.add(answer, System.nanoTime() - startNanos);
        return answer;
    }
}
