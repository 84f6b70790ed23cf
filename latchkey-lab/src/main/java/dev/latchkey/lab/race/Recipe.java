package dev.latchkey.lab.race;

import static dev.latchkey.lab.race.Scenario.CALM;
import static dev.latchkey.lab.race.Scenario.FAILOVER;
import static dev.latchkey.lab.race.Scenario.FROZEN;
import static dev.latchkey.lab.race.Scenario.KILLED;
import static dev.latchkey.lab.race.Scenario.LATE_UNLOCK;
import static dev.latchkey.lab.race.Scenario.SLOW;

import dev.latchkey.lab.cli.Labels;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.latchkey.lab.race.strategy.Clients;
import dev.latchkey.lab.race.strategy.JvmLock;
import dev.latchkey.lab.race.strategy.LatchkeyFenced;
import dev.latchkey.lab.race.strategy.LatchkeyLock;
import dev.latchkey.lab.race.strategy.LatchkeyRedlock;
import dev.latchkey.lab.race.strategy.LatchkeyReplicas;
import dev.latchkey.lab.race.strategy.LatchkeyStock;
import dev.latchkey.lab.race.strategy.NoLock;
import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.RedissonFixed;
import dev.latchkey.lab.race.strategy.RedissonRedlock;
import dev.latchkey.lab.race.strategy.RedissonWatchdog;
import dev.latchkey.lab.race.strategy.SetnxCheckDel;
import dev.latchkey.lab.race.strategy.SetnxDel;
import dev.latchkey.lab.race.strategy.SetnxLua;
import dev.latchkey.lab.race.strategy.SetnxNoExpiry;
import dev.latchkey.lab.race.strategy.SetnxTimer;
import dev.latchkey.lab.race.strategy.Strategy;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** The strategies by name, each with the scenarios in which it must sell exactly the stock, and the reason. */
@SuppressWarnings("ImmutableEnumChecker") // Constructor references and Set.of hold nothing that can change.
enum Recipe {
    NONE(NoLock::new, "Two orders read the same stock, and both sell that unit."),
    JVM_LOCK(JvmLock::new, "Each JVM has its own lock, so the shops still race each other."),
    SETNX_NO_EXPIRY(
            SetnxNoExpiry::new,
            "The key never expires, so a dead holder stops all sales for good.",
            CALM,
            SLOW,
            FROZEN,
            LATE_UNLOCK),
    SETNX_DEL(
            SetnxDel::new,
            "The key expires under a stalled holder, whose DEL then frees the next holder's lock.",
            CALM,
            KILLED),
    SETNX_CHECK_DEL(
            SetnxCheckDel::new,
            "The key expires under a stalled holder, and can change hands between check and DEL.",
            CALM,
            KILLED),
    SETNX_LUA(
            SetnxLua::new,
            "It frees only its own lock, but a slow holder works on after the key has expired.",
            CALM,
            LATE_UNLOCK,
            KILLED),
    SETNX_TIMER(
            SetnxTimer::new,
            "The timer covers slow work, but freezes with the process, which then writes stale stock.",
            CALM,
            SLOW,
            LATE_UNLOCK,
            KILLED),
    REDISSON_FIXED(
            RedissonFixed::new,
            "Giving a lease turns the watchdog off, so the key expires under a slow holder.",
            CALM,
            LATE_UNLOCK,
            KILLED),
    REDISSON_WATCHDOG(
            RedissonWatchdog::new,
            "The watchdog covers slow work, but freezes with the process, which then writes stale stock.",
            CALM,
            SLOW,
            LATE_UNLOCK,
            KILLED),
    LATCHKEY_LOCK(
            LatchkeyLock::new,
            "It outlasts slow work and a promotion, but no lease can stop a frozen holder's plain SET.",
            CALM,
            SLOW,
            LATE_UNLOCK,
            KILLED,
            FAILOVER),
    LATCHKEY_FENCED(
            LatchkeyFenced::new,
            "The stock refuses the stale holder's write, and its buyer tries again.",
            CALM,
            SLOW,
            FROZEN,
            LATE_UNLOCK,
            KILLED,
            FAILOVER),
    LATCHKEY_REPLICAS(
            LatchkeyReplicas::new,
            "It grants nothing that the replica lacks, and so nothing until one is back. Unfenced.",
            CALM,
            SLOW,
            LATE_UNLOCK,
            KILLED,
            FAILOVER),
    REDISSON_REDLOCK(
            RedissonRedlock::new,
            "Four of five servers still name the holder when one is lost. Unfenced.",
            CALM,
            SLOW,
            LATE_UNLOCK,
            KILLED,
            FAILOVER),
    LATCHKEY_REDLOCK(
            LatchkeyRedlock::new,
            "Four of five servers still name the holder when one is lost. Unfenced here, though it has tokens.",
            CALM,
            SLOW,
            LATE_UNLOCK,
            KILLED,
            FAILOVER),
    LATCHKEY_STOCK(
            LatchkeyStock::new,
            "No lock: Redis checks and deducts in one step, so nothing goes stale.",
            Scenario.values());

    private final BiFunction<Clients, Product, Strategy> maker;
    private final String why;
    private final Set<Scenario> exactIn;

    Recipe(BiFunction<Clients, Product, Strategy> maker, String why, Scenario... exactIn) {
        this.maker = maker;
        this.why = why;
        this.exactIn = Set.of(exactIn);
    }

    Strategy make(Clients clients, Product product) {
        return maker.apply(clients, product);
    }

    String why() {
        return why;
    }

    Verdict expectedIn(Scenario scenario) {
        if (exactIn.contains(scenario)) {
            return Verdict.EXACT;
        }
        return this == SETNX_NO_EXPIRY && scenario == KILLED ? Verdict.STUCK : Verdict.OVERSOLD;
    }

    /** Returns whether this runs in the scenario without being asked for by name. */
    boolean isRegularIn(Scenario scenario) {
        return switch (this) {
            case SETNX_NO_EXPIRY -> scenario == KILLED;
            case LATCHKEY_REPLICAS, REDISSON_REDLOCK, LATCHKEY_REDLOCK -> scenario == FAILOVER;
            default -> true;
        };
    }

    /** Returns how to start the lock's own servers, or nothing if it shares the stock's. */
    Optional<Supplier<LockSite>> siteIn(Scenario scenario) {
        return switch (this) {
            case REDISSON_REDLOCK, LATCHKEY_REDLOCK -> Optional.of(QuorumSite::new);
            case LATCHKEY_REPLICAS -> Optional.of(SentinelSite::new);
            default -> scenario == FAILOVER ? Optional.of(SentinelSite::new) : Optional.empty();
        };
    }

    @JsonValue
    @Override
    public String toString() {
        return Labels.of(this);
    }
}
