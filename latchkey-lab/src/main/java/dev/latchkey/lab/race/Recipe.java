package dev.latchkey.lab.race;

import static dev.latchkey.lab.race.Scenario.CALM;
import static dev.latchkey.lab.race.Scenario.FAILOVER;
import static dev.latchkey.lab.race.Scenario.FROZEN;
import static dev.latchkey.lab.race.Scenario.KILLED;
import static dev.latchkey.lab.race.Scenario.LATE_UNLOCK;
import static dev.latchkey.lab.race.Scenario.SLOW;

import dev.latchkey.lab.cli.Labels;
import dev.latchkey.lab.race.strategy.Inventory;
import dev.latchkey.lab.race.strategy.LatchkeyFenced;
import dev.latchkey.lab.race.strategy.LatchkeyStock;
import dev.latchkey.lab.race.strategy.LibraryLocks;
import dev.latchkey.lab.race.strategy.SetnxLocks;
import dev.latchkey.lab.race.strategy.Strategy;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The strategies by name, each with the reason for its results, and the scenarios in which it must be exact. */
enum Recipe {
    NONE("Two orders read the same stock, and both sell that unit."),
    JVM_LOCK("Each JVM has its own lock, so the shops still race each other."),
    SETNX_NO_EXPIRY("The key never expires, so a dead holder stops all sales for good."),
    SETNX_DEL("The key expires under a stalled holder, whose DEL then frees the next holder's lock."),
    SETNX_CHECK_DEL("The key expires under a stalled holder, and can change hands between check and DEL."),
    SETNX_LUA("It frees only its own lock, but a slow holder works on after the key has expired."),
    SETNX_TIMER("The timer covers slow work, but freezes with the process, which then writes stale stock."),
    REDISSON_FIXED("Giving a lease turns the watchdog off, so the key expires under a slow holder."),
    REDISSON_WATCHDOG("The watchdog covers slow work, but freezes with the process, which then writes stale stock."),
    LATCHKEY_LOCK("It outlasts slow work and a promotion, but no lease can stop a frozen holder's plain SET."),
    LATCHKEY_FENCED("The stock refuses the stale holder's write, and its buyer tries again."),
    LATCHKEY_REPLICAS("It grants nothing that the replica lacks, and so nothing until one is back. Unfenced."),
    REDISSON_REDLOCK("Four of five servers still name the holder when one is lost. Unfenced."),
    LATCHKEY_REDLOCK(
            "Four of five servers still name the holder when one is lost. Unfenced here, though it has tokens."),
    LATCHKEY_STOCK("No lock: Redis checks and deducts in one step, so nothing goes stale.");

    private final String why;

    Recipe(String why) {
        this.why = why;
    }

    String why() {
        return why;
    }

    Strategy make(Inventory inventory) {
        return switch (this) {
            case NONE -> LibraryLocks.none(inventory);
            case JVM_LOCK -> LibraryLocks.jvmLock(inventory);
            case SETNX_NO_EXPIRY -> new SetnxLocks(inventory)::noExpiry;
            case SETNX_DEL -> new SetnxLocks(inventory)::del;
            case SETNX_CHECK_DEL -> new SetnxLocks(inventory)::checkDel;
            case SETNX_LUA -> new SetnxLocks(inventory)::lua;
            case SETNX_TIMER -> new SetnxLocks(inventory)::timer;
            case REDISSON_FIXED -> LibraryLocks.redissonFixed(inventory);
            case REDISSON_WATCHDOG -> LibraryLocks.redissonWatchdog(inventory);
            case LATCHKEY_LOCK -> LibraryLocks.latchkeyLock(inventory);
            case LATCHKEY_FENCED -> new LatchkeyFenced(inventory);
            case LATCHKEY_REPLICAS -> LibraryLocks.latchkeyReplicas(inventory);
            case REDISSON_REDLOCK -> LibraryLocks.redissonRedlock(inventory);
            case LATCHKEY_REDLOCK -> LibraryLocks.latchkeyRedlock(inventory);
            case LATCHKEY_STOCK -> new LatchkeyStock(inventory);
        };
    }

    /** Returns the scenarios in which it must sell exactly the stock. This is the table in docs/overselling.md. */
    Set<Scenario> exactIn() {
        return switch (this) {
            case NONE, JVM_LOCK -> Set.of();
            case SETNX_NO_EXPIRY -> Set.of(CALM, SLOW, FROZEN, LATE_UNLOCK);
            case SETNX_DEL, SETNX_CHECK_DEL -> Set.of(CALM, KILLED);
            case SETNX_LUA, REDISSON_FIXED -> Set.of(CALM, LATE_UNLOCK, KILLED);
            case SETNX_TIMER, REDISSON_WATCHDOG -> Set.of(CALM, SLOW, LATE_UNLOCK, KILLED);
            case LATCHKEY_LOCK, LATCHKEY_REPLICAS, REDISSON_REDLOCK, LATCHKEY_REDLOCK ->
                Set.of(CALM, SLOW, LATE_UNLOCK, KILLED, FAILOVER);
            case LATCHKEY_FENCED, LATCHKEY_STOCK -> Set.of(Scenario.values());
        };
    }

    /** Returns whether this runs in the scenario without being asked for by name. */
    boolean runsByDefaultIn(Scenario scenario) {
        return switch (this) {
            case SETNX_NO_EXPIRY -> scenario == KILLED;
            case LATCHKEY_REPLICAS, REDISSON_REDLOCK, LATCHKEY_REDLOCK -> scenario == FAILOVER;
            default -> true;
        };
    }

    /** Returns null if the lock shares the stock's server. */
    @Nullable
    LockServers startLockServers(Scenario scenario) {
        return switch (this) {
            case REDISSON_REDLOCK, LATCHKEY_REDLOCK -> LockServers.quorum();
            case LATCHKEY_REPLICAS -> LockServers.sentinel();
            default -> scenario == FAILOVER ? LockServers.sentinel() : null;
        };
    }

    @Override
    public String toString() {
        return Labels.of(this);
    }
}
