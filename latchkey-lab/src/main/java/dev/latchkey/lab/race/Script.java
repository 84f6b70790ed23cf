package dev.latchkey.lab.race;

import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.Step;
import dev.latchkey.lab.race.strategy.Strategy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Plays one scenario against one strategy.
 *
 * <p>A script never knows which strategy it faces or what is expected of it. It stalls an order at a step that the
 * shop signals, then looks at the lock's key in Redis. If the key is still that order's, the lock has held and the
 * order goes on. If not, nothing keeps the other shops out, so the script waits until one of them has sold, however
 * long a busy machine takes over it. Either way the crowd then buys until the stock is sold out.
 */
final class Script {
    /** Long enough for a key that is not renewed to expire, and for one that is to be renewed several times. */
    private static final Duration STALL = Strategy.LEASE.multipliedBy(3).dividedBy(2);

    /** How long two simultaneous orders overlap at least: far less than a lease. */
    private static final Duration OVERLAP = Duration.ofMillis(10);

    private static final Duration LOOK_AGAIN = Duration.ofMillis(20);

    /** An order that is stalled in a shop, and the lock as it was then: empty under a strategy with none in Redis. */
    private record Stalled(Shop shop, CompletableFuture<Answer> answer, Optional<Hold> hold) {}

    private final RaceRedis redis;
    private final Optional<LockSite> site;
    private final Product product;
    private final List<Shop> shops;
    private final Shop first;
    private final Shop second;
    private final List<Shop> others;
    private final Crowd crowd;
    private final Ledger ledger;

    private final List<Timeline.Event> marks = new ArrayList<>();
    private int freedByNonOwner;
    private boolean waitedForReplica;
    private @Nullable Long resumedAfterMillis;

    Script(RaceRedis redis, Optional<LockSite> site, Product product, List<Shop> shops, Crowd crowd, Ledger ledger) {
        this.redis = redis;
        this.site = site;
        this.product = product;
        this.shops = shops;
        this.first = shops.get(0);
        this.second = shops.get(1);
        this.others = shops.subList(1, shops.size());
        this.crowd = crowd;
        this.ledger = ledger;
    }

    void play(Scenario scenario) {
        Runnable play = switch (scenario) {
            case CALM -> this::calm;
            case SLOW -> () -> stallBeforeWrite(false);
            case FROZEN -> () -> stallBeforeWrite(true);
            case LATE_UNLOCK -> this::lateUnlock;
            case KILLED -> this::killed;
            case FAILOVER -> () -> failover(site.orElseThrow());
        };
        play.run();
    }

    List<Timeline.Event> marks() {
        return List.copyOf(marks);
    }

    int freedByNonOwner() {
        return freedByNonOwner;
    }

    boolean waitedForReplica() {
        return waitedForReplica;
    }

    @Nullable
    Long resumedAfterMillis() {
        return resumedAfterMillis;
    }

    private void calm() {
        contest(stall(first, Step.Kind.READ), second);
        crowd.rush(shops).finish();
    }

    private void stallBeforeWrite(boolean frozen) {
        Stalled holder = stall(first, Step.Kind.READ);
        if (frozen) {
            freeze();
        }
        CompletableFuture<Long> sale = ledger.nextSale();
        Crowd.Rush rush = crowd.rush(others);
        boolean held = outlastLease(holder);
        if (!held) {
            rush.until(sale);
            rush.stop();
        }
        if (frozen) {
            thaw();
        }
        if (held) {
            resume(holder);
            rush.stop();
        } else {
            // Someone else is inside when the late release comes, as on any busy lock.
            Stalled next = stall(second, Step.Kind.RELEASING);
            resumeUnder(holder, next);
            resume(next);
        }
        crowd.rush(shops).finish();
    }

    private void lateUnlock() {
        Stalled holder = stall(first, Step.Kind.RELEASING);
        freeze();
        boolean held = outlastLease(holder);
        thaw();
        if (held) {
            resume(holder);
        } else {
            Stalled next = stall(second, Step.Kind.READ);
            resumeUnder(holder, next);
            contest(next, first);
        }
        crowd.rush(shops).finish();
    }

    private void killed() {
        contest(stall(first, Step.Kind.READ), second);
        Stalled holder = stall(first, Step.Kind.READ);
        long killedNanos = System.nanoTime();
        first.kill();
        CompletableFuture<Long> sale = ledger.nextSale();
        Crowd.Rush rush = crowd.rush(others);
        if (holder.hold().filter(Hold::isForever).isPresent() && outlastLease(holder)) {
            crowd.dismiss();
        } else {
            resumedAfterMillis = TimeUnit.NANOSECONDS.toMillis(rush.until(sale) - killedNanos);
        }
        rush.finish();
    }

    /** The first sale shows the shop's client a healthy group, as it would have seen in production. */
    private void failover(LockSite servers) {
        crowd.await(crowd.sendOne(first));
        servers.cutReplication();
        mark(first, "asks for the lock, with replication cut");
        Optional<CompletableFuture<Answer>> order = crowd.tryOneToStall(first, Step.Kind.READ);
        servers.awaitSpread(product);
        Optional<Stalled> holder = order.map(answer -> new Stalled(first, answer, hold()));
        mark(first, "(the lock's primary is killed)");
        servers.failOver();
        mark(first, "(the replica is promoted)");
        CompletableFuture<Long> sale = ledger.nextSale();
        Crowd.Rush rush = crowd.rush(others);
        if (holder.isEmpty()) {
            waitedForReplica = true;
            servers.heal();
        } else if (holdsBefore(sale, holder.get(), rush)) {
            Crowd.pause(servers.grace().plus(STALL));
        } else {
            rush.stop();
        }
        holder.ifPresent(this::resume);
        rush.stop();
        crowd.rush(shops).finish();
    }

    /** Waits for the holder's key, which may be put back after a failover, or else for another shop's sale. */
    private boolean holdsBefore(CompletableFuture<Long> sale, Stalled holder, Crowd.Rush rush) {
        while (!stillHolds(holder)) {
            if (rush.within(LOOK_AGAIN, sale)) {
                return false;
            }
        }
        return true;
    }

    /** Sends a rival for the unit that a stalled order has just read. */
    private void contest(Stalled holder, Shop rivalShop) {
        CompletableFuture<Answer> rival = crowd.sendOne(rivalShop);
        Crowd.pause(OVERLAP);
        if (!stillHolds(holder)) {
            crowd.await(rival);
        }
        resume(holder);
        crowd.await(rival);
    }

    private Stalled stall(Shop shop, Step.Kind step) {
        CompletableFuture<Answer> answer = crowd.sendOneToStall(shop, step);
        return new Stalled(shop, answer, hold());
    }

    private void resume(Stalled order) {
        order.shop().openTrap();
        crowd.await(order.answer());
    }

    /** Lets a former holder finish while the next one has the lock, and sees whether that lock survives. */
    private void resumeUnder(Stalled former, Stalled next) {
        resume(former);
        if (!stillHolds(next) && next.hold().filter(Hold::cannotHaveExpired).isPresent()) {
            freedByNonOwner++;
            mark(former.shop(), "has freed the lock that shop " + next.shop().number() + " holds");
        }
    }

    /** Waits out the stall, and returns whether the lock is still the holder's. */
    private boolean outlastLease(Stalled holder) {
        Optional<Hold> last = hold();
        Crowd.pause(STALL);
        boolean held = stillHolds(holder);
        if (!held) {
            last.flatMap(Hold::expiresAtMicros)
                    .ifPresent(at -> marks.add(
                            new Timeline.Event(at, holder.shop().number(), "loses the lock: its key expires")));
        }
        return held;
    }

    private boolean stillHolds(Stalled order) {
        return order.hold().flatMap(then -> hold().filter(then::lastsIn)).isPresent();
    }

    private Optional<Hold> hold() {
        return site.isPresent() ? site.get().hold(product) : redis.hold(product);
    }

    private void freeze() {
        first.freeze();
        mark(first, "is stopped with SIGSTOP");
    }

    private void thaw() {
        first.thaw();
        mark(first, "is continued with SIGCONT");
    }

    private void mark(Shop shop, String what) {
        marks.add(new Timeline.Event(Step.nowMicros(), shop.number(), what));
    }
}
