package dev.latchkey.lab.race;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Causes the fault of one scenario, in a sale under one strategy.
 *
 * <p>It never knows which strategy it faces or what is expected of it. It stalls an order at a breakpoint, then looks at
 * the lock's key in Redis. If the key is still that order's, the lock has held and the order goes on. If not, nothing
 * keeps the other shops out, so it waits until one of them has sold, however long a busy machine takes over it. Either
 * way the buyers then buy until the stock is sold out.
 */
final class Nemesis {
    /** Long enough for a key that is not renewed to expire, and for one that is to be renewed several times. */
    private static final Duration STALL = Scenario.LEASE.multipliedBy(3).dividedBy(2);

    /** How long two simultaneous orders overlap at least: far less than a lease. */
    private static final int OVERLAP_MILLIS = 10;

    private static final int LOOK_AGAIN_MILLIS = 20;

    /** What only the nemesis can see of a {@link Cell}. */
    record Observations(
            int freedByNonOwner,
            @Nullable Long resumedAfterMillis,
            boolean waitedForReplica,
            List<Timeline.Event> events) {}

    /** An order that is stalled in a shop, and the lock as it was then: empty under a strategy with none in Redis. */
    private record Stalled(Shop shop, CompletableFuture<Answer> answer, Optional<Hold> hold) {}

    private final Testbed testbed;
    private final @Nullable LockServers lockServers;
    private final Product product;
    private final List<Shop> shops;
    private final Shop first;
    private final List<Shop> others;
    private final Buyers buyers;
    private final Receipts receipts;

    private final List<Timeline.Event> events = new ArrayList<>();
    private int freedByNonOwner;
    private boolean waitedForReplica;
    private @Nullable Long resumedAfterMillis;

    Nemesis(Testbed testbed, @Nullable LockServers lockServers, Product product, Buyers buyers, Receipts receipts) {
        this.testbed = testbed;
        this.lockServers = lockServers;
        this.product = product;
        this.shops = testbed.shops();
        this.first = shops.get(0);
        this.others = shops.subList(1, shops.size());
        this.buyers = buyers;
        this.receipts = receipts;
    }

    Observations play(Scenario scenario) throws InterruptedException {
        switch (scenario) {
            case CALM -> contest(stall(first, Step.Kind.READ), others.get(0));
            case SLOW, FROZEN -> stallBeforeWrite(scenario == Scenario.FROZEN);
            case LATE_UNLOCK -> lateUnlock();
            case KILLED -> killHolder();
            case FAILOVER -> failover(requireNonNull(lockServers));
        }
        // After a kill, the buyers are already at the shops that are left.
        if (scenario != Scenario.KILLED) {
            buyers.start(shops);
        }
        buyers.awaitDone();
        return new Observations(freedByNonOwner, resumedAfterMillis, waitedForReplica, events);
    }

    private void stallBeforeWrite(boolean frozen) throws InterruptedException {
        Stalled holder = stall(first, Step.Kind.READ);
        if (frozen) {
            freeze();
        }
        CompletableFuture<Long> sale = startBuyersAtOtherShops();
        boolean held = outlastLease(holder);
        if (!held) {
            buyers.awaitEffect(sale);
            buyers.stop();
        }
        if (frozen) {
            thaw();
        }
        if (held) {
            resume(holder);
            buyers.stop();
        } else {
            // Another order holds the lock when the late release comes, as on any busy lock.
            Stalled next = stall(others.get(0), Step.Kind.RELEASING);
            resumeUnder(holder, next);
            resume(next);
        }
    }

    private void lateUnlock() throws InterruptedException {
        Stalled holder = stall(first, Step.Kind.RELEASING);
        freeze();
        boolean held = outlastLease(holder);
        thaw();
        if (held) {
            resume(holder);
        } else {
            Stalled next = stall(others.get(0), Step.Kind.READ);
            resumeUnder(holder, next);
            contest(next, first);
        }
    }

    private void killHolder() throws InterruptedException {
        contest(stall(first, Step.Kind.READ), others.get(0));
        Stalled holder = stall(first, Step.Kind.READ);
        long killedNanos = System.nanoTime();
        testbed.kill(first);
        CompletableFuture<Long> sale = startBuyersAtOtherShops();
        if (holder.hold().filter(Hold::isForever).isPresent() && outlastLease(holder)) {
            buyers.close();
        } else {
            resumedAfterMillis = TimeUnit.NANOSECONDS.toMillis(buyers.awaitEffect(sale) - killedNanos);
        }
    }

    /** The first sale shows the shop's client a healthy group, as it would have seen in production. */
    private void failover(LockServers servers) throws InterruptedException {
        buyers.await(buyers.sendOne(first, true));
        servers.cutReplication();
        note(first, "asks for the lock, with replication cut");
        Optional<CompletableFuture<Answer>> order = sendToBreakpoint(first, Step.Kind.READ, false);
        servers.awaitSpread(product);
        Optional<Stalled> holder = order.map(answer -> new Stalled(first, answer, hold()));
        note(first, "(the lock's primary is killed)");
        servers.failOver();
        note(first, "(the replica is promoted)");
        CompletableFuture<Long> sale = startBuyersAtOtherShops();
        if (holder.isEmpty()) {
            waitedForReplica = true;
            servers.group().servers().forEach(servers.group()::heal);
        } else {
            if (holdsBefore(sale, holder.get())) {
                Thread.sleep(servers.grace().plus(STALL).toMillis());
            } else {
                buyers.stop();
            }
            resume(holder.get());
        }
        buyers.stop();
    }

    /** Waits for the holder's key, which may be put back after a failover, or else for another shop's sale. */
    private boolean holdsBefore(CompletableFuture<Long> sale, Stalled holder) throws InterruptedException {
        while (!stillHolds(holder)) {
            if (buyers.awaitEffect(
                    sale.thenApply(at -> true).completeOnTimeout(false, LOOK_AGAIN_MILLIS, MILLISECONDS))) {
                return false;
            }
        }
        return true;
    }

    /** Returns the time of the next sale. */
    private CompletableFuture<Long> startBuyersAtOtherShops() {
        CompletableFuture<Long> sale = receipts.nextSale();
        buyers.start(others);
        return sale;
    }

    /** Sends a rival for the unit that a stalled order has just read. */
    private void contest(Stalled holder, Shop rivalShop) throws InterruptedException {
        CompletableFuture<Answer> rival = buyers.sendOne(rivalShop, true);
        Thread.sleep(OVERLAP_MILLIS);
        if (!stillHolds(holder)) {
            buyers.await(rival);
        }
        resume(holder);
        buyers.await(rival);
    }

    private Stalled stall(Shop shop, Step.Kind step) throws InterruptedException {
        CompletableFuture<Answer> answer = sendToBreakpoint(shop, step, true)
                .orElseThrow(() -> new IllegalStateException(
                        "An order ended without noting the step " + step + ", so it could not be stalled."));
        return new Stalled(shop, answer, hold());
    }

    /** Sends one buyer, and returns once its order has stalled after this step. Empty if the order ends first. */
    private Optional<CompletableFuture<Answer>> sendToBreakpoint(Shop shop, Step.Kind step, boolean retry)
            throws InterruptedException {
        shop.control().setBreakpoint(step);
        CompletableFuture<Answer> order = buyers.sendOne(shop, retry);
        if (buyers.await(CompletableFuture.anyOf(shop.control().breakpointHit(), order)) instanceof Answer) {
            shop.control().resume();
            return Optional.empty();
        }
        return Optional.of(order);
    }

    private void resume(Stalled order) throws InterruptedException {
        order.shop().control().resume();
        buyers.await(order.answer());
    }

    /** Lets a former holder finish while the next one has the lock, and sees whether that lock survives. */
    private void resumeUnder(Stalled former, Stalled next) throws InterruptedException {
        resume(former);
        if (!stillHolds(next) && next.hold().filter(Hold::cannotHaveExpired).isPresent()) {
            freedByNonOwner++;
            note(former.shop(), "has freed the lock that shop " + next.shop().number() + " holds");
        }
    }

    /** Waits out the stall, and returns whether the lock is still the holder's. */
    private boolean outlastLease(Stalled holder) throws InterruptedException {
        Optional<Long> expiry = hold().flatMap(Hold::expiresAtMicros);
        Thread.sleep(STALL.toMillis());
        boolean held = stillHolds(holder);
        if (!held && expiry.isPresent()) {
            events.add(new Timeline.Event(expiry.get(), holder.shop().number(), Timeline.KEY_EXPIRES));
        }
        return held;
    }

    private boolean stillHolds(Stalled order) {
        return order.hold().flatMap(then -> hold().filter(then::lastsIn)).isPresent();
    }

    private Optional<Hold> hold() {
        return lockServers == null ? testbed.redis().hold(product) : lockServers.hold(product);
    }

    private void freeze() {
        first.jvm().process().freeze();
        note(first, "is stopped with SIGSTOP");
    }

    private void thaw() {
        first.jvm().process().thaw();
        note(first, "is continued with SIGCONT");
    }

    private void note(Shop shop, String what) {
        events.add(new Timeline.Event(Step.nowMicros(), shop.number(), what));
    }
}
