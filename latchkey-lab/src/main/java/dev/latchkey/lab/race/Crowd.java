package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Step;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The buyers of one cell, a thread each. Told to try again, a buyer does so after a random pause that grows. */
final class Crowd implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int LEAST_PAUSE_MILLIS = 5;
    private static final int FIRST_PAUSE_LIMIT_MILLIS = 20;
    private static final int LAST_PAUSE_LIMIT_MILLIS = 160;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Ledger ledger;
    private final int buyers;
    private volatile boolean dismissed;

    Crowd(Ledger ledger, int buyers) {
        this.ledger = ledger;
        this.buyers = buyers;
    }

    /** Buyers who buy unit after unit, each until it hears that the stock is sold out. */
    final class Rush {
        private final CompletableFuture<?> over;
        private volatile boolean stopped;

        private Rush(List<Shop> shops) {
            over = CompletableFuture.allOf(IntStream.range(0, buyers)
                    .mapToObj(buyer ->
                            CompletableFuture.runAsync(() -> keepBuying(shops.get(buyer % shops.size())), threads))
                    .toArray(CompletableFuture<?>[]::new));
        }

        /** Waits for something that this rush should bring about. */
        <T> T until(CompletableFuture<T> event) {
            await(CompletableFuture.anyOf(event, over));
            if (!event.isDone()) {
                throw new RaceException(
                        "The stock ran out before the fault had its effect. Did another program change the race's keys?");
            }
            return event.join();
        }

        /** As {@link #until}, for at most this long. Returns whether it has happened. */
        boolean within(Duration time, CompletableFuture<?> event) {
            checkProgress();
            return until(event.thenApply(any -> true).completeOnTimeout(false, time.toNanos(), TimeUnit.NANOSECONDS));
        }

        /** Lets each buyer finish the purchase it has begun, and waits for that. */
        void stop() {
            stopped = true;
            finish();
        }

        void finish() {
            await(over);
        }

        private void keepBuying(Shop shop) {
            Answer.Outcome outcome = Answer.Outcome.SOLD;
            while (!stopped && outcome == Answer.Outcome.SOLD) {
                outcome = buy(shop, true).outcome();
            }
        }
    }

    /** Spreads all buyers over these shops. */
    Rush rush(List<Shop> shops) {
        return new Rush(shops);
    }

    /** Sends one buyer for one unit. */
    CompletableFuture<Answer> sendOne(Shop shop) {
        return CompletableFuture.supplyAsync(() -> buy(shop, true), threads);
    }

    /** Sends one buyer, and returns once the shop signals that the order has stalled after this step. */
    CompletableFuture<Answer> sendOneToStall(Shop shop, Step.Kind step) {
        return stall(shop, step, () -> sendOne(shop))
                .orElseThrow(() -> new RaceException(
                        "An order ended without noting the step " + step + ", so it could not be stalled."));
    }

    /** As {@link #sendOneToStall}, for a buyer who asks only once. Returns nothing if that buyer is turned away. */
    Optional<CompletableFuture<Answer>> tryOneToStall(Shop shop, Step.Kind step) {
        return stall(shop, step, () -> CompletableFuture.supplyAsync(() -> buy(shop, false), threads));
    }

    private Optional<CompletableFuture<Answer>> stall(
            Shop shop, Step.Kind step, Supplier<CompletableFuture<Answer>> send) {
        shop.setTrap(step);
        CompletableFuture<Answer> order = send.get();
        if (await(CompletableFuture.anyOf(CompletableFuture.runAsync(shop::awaitTrap, threads), order)) == null) {
            return Optional.of(order);
        }
        shop.openTrap();
        return Optional.empty();
    }

    /** Makes buyers give up instead of trying again. */
    void dismiss() {
        dismissed = true;
    }

    /** Waits for as long as buyers keep getting answers. */
    <T> T await(Future<T> future) {
        while (true) {
            try {
                return future.get(1, TimeUnit.SECONDS);
            } catch (TimeoutException e) {
                checkProgress();
            } catch (ExecutionException e) {
                throw new RaceException(
                        String.valueOf(
                                Objects.requireNonNullElse(e.getCause(), e).getMessage()),
                        e);
            } catch (InterruptedException e) {
                throw RaceException.interrupted(e);
            }
        }
    }

    private void checkProgress() {
        if (ledger.sinceLastEntry().compareTo(PATIENCE) > 0) {
            throw new RaceException(
                    "No buyer was served for " + PATIENCE.toSeconds() + " s. Check that Redis is still up.");
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private Answer buy(Shop shop, boolean persistent) {
        long startNanos = System.nanoTime();
        Answer answer = shop.deductStock();
        int pauseLimitMillis = FIRST_PAUSE_LIMIT_MILLIS;
        // The script is waiting for a stalled order's answer, so that buyer tries again only with the next rush.
        while (persistent && answer.outcome() == Answer.Outcome.TRY_AGAIN && !answer.wasStalled() && !dismissed) {
            pause(Duration.ofMillis(ThreadLocalRandom.current().nextInt(LEAST_PAUSE_MILLIS, pauseLimitMillis)));
            pauseLimitMillis = Math.min(2 * pauseLimitMillis, LAST_PAUSE_LIMIT_MILLIS);
            answer = shop.deductStock();
        }
        ledger.record(new Ledger.Receipt(shop.number(), answer), System.nanoTime() - startNanos);
        return answer;
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            throw RaceException.interrupted(e);
        }
    }
}
