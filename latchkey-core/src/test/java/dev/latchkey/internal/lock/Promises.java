package dev.latchkey.internal.lock;

import static dev.latchkey.internal.lock.SimulatedRedis.serialOf;
import static dev.latchkey.internal.lock.SimulatedWorld.check;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.lock.LeaseKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The promises that span all clients of a {@link Simulation}. Each is checked at the moment it could break. */
final class Promises {
    static final long SLICE_NANOS = MILLISECONDS.toNanos(10);

    private final SimulatedWorld world;
    private final SimulatedRedis redis;
    private final List<SimulatedCaller> admitted = new ArrayList<>();
    private final List<SimulatedCaller> valid = new ArrayList<>();
    private final List<SimulatedCaller> openButInvalid = new ArrayList<>();
    private final List<SimulatedCaller> minimumHolds = new ArrayList<>();
    private final Map<String, SimulatedCaller> latestBySerial = new HashMap<>();
    private final Map<String, Claim> claimsBySerial = new HashMap<>();
    private final Set<Long> tokens = new HashSet<>();
    private long highestToken;
    private long writerToken;

    private final Set<String> released = new HashSet<>();

    /** The serials whose minimum hold a change of server may take. */
    private final Set<String> excused = new HashSet<>();

    /** The serials that came back with an old state of the key, which may have undone their release. */
    private final Set<String> restored = new HashSet<>();

    Promises(SimulatedWorld world, SimulatedRedis redis) {
        this.world = world;
        this.redis = redis;
    }

    // When a lease starts

    void answered(Claim claim) {
        claimsBySerial.put(serialOf(claim.owner()), claim);
    }

    long claimedMillis(Grant grant) {
        Claim claim = claimsBySerial.get(serialOf(grant.owner()));
        return claim.owner().equals(grant.owner())
                ? claim.keyMillis()
                : grant.terms().keyMillis();
    }

    void admitted(SimulatedCaller caller) {
        check(isValid(caller), "a new lease is valid");
        check(caller.lease.kind() == caller.kind(), "a lease is of the kind that was asked for");
        SimulatedCaller previous = latestBySerial.put(serialOf(caller.owner()), caller);
        if (isUnderOwnWriter(caller)) {
            check(caller.lease.token() == caller.ownWriter.lease.token(), "a writer's reader has its token");
            world.saw(Seen.GUEST_BY_DOWNGRADE);
            world.sawIf(caller.ownWriter.lease.grant().isReclaiming(), Seen.GUEST_OF_A_RECLAIMING_WRITER);
        } else {
            check(caller.lease.grant().terms().equals(caller.terms()), "a grant has the terms that were asked for");
            checkToken(caller);
            if (previous != null) {
                checkHandOff(previous, caller);
            }
        }
        admitted.add(caller);
        valid.add(caller);
    }

    private void checkToken(SimulatedCaller caller) {
        long token = caller.lease.token();
        check(tokens.add(token) && token <= redis.lastToken(), "a token was reserved, and is used once");
        check(token > writerToken, "a token is above every earlier writer's");
        if (!caller.kind().isShared()) {
            check(token > highestToken, "a writer's token is above every earlier one");
            writerToken = token;
        }
        highestToken = Math.max(highestToken, token);
    }

    private void checkHandOff(SimulatedCaller previous, SimulatedCaller next) {
        check(next.terms().minimumHoldMillis() == 0, "a minimum hold is not handed off");
        if (!next.terms().renewed()) {
            checkFixedHandOff(next);
        }
        check(world.now() - claimedNanos(next) < SLICE_NANOS, "hand-offs end 10 ms after the claim");
        check(
                world.now() - redis.firstWrittenNanos(next.owner()) < HandOffPolicy.SETTLE_NANOS,
                "an owner id that an operator has seen settle stands for one lease");
        world.saw(
                switch (next.kind()) {
                    case EXCLUSIVE ->
                        previous.kind() == LeaseKind.READ && previous.ownWriter == null
                                ? Seen.WRITER_AFTER_GUESTS
                                : Seen.LOCK_HANDED_OFF;
                    case READ -> Seen.GUEST_BY_HAND_OFF;
                    case PERMIT -> Seen.PERMIT_HANDED_OFF;
                    case LEADER -> throw new AssertionError("Broken: a term is not handed off");
                });
    }

    private void checkFixedHandOff(SimulatedCaller next) {
        long leaseNanos = next.terms().leaseNanos();
        long wholeNanos = Math.min(leaseNanos - leaseNanos / 100 - MILLISECONDS.toNanos(2), next.client.maxHoldNanos());
        check(next.lease.isSurelyValid(world.now() + wholeNanos - 1), "a fixed lease that is handed off is whole");
        check(
                redis.nanosLeftOf(next.owner()) <= leaseNanos + HandOffPolicy.SETTLE_NANOS,
                "a dead holder's key outlives its fixed lease by little more than a slice");
        world.saw(next.kind() == LeaseKind.PERMIT ? Seen.FIXED_PERMIT_HANDED_OFF : Seen.FIXED_LOCK_HANDED_OFF);
    }

    // Minimum holds

    void collected(SimulatedCaller caller) {
        long minimumNanos = MILLISECONDS.toNanos(caller.terms().minimumHoldMillis());
        if (minimumNanos > 0) {
            caller.minimumHoldEndNanos = caller.lease.startNanos() + minimumNanos;
            if (caller.lease.isOpen()) {
                minimumHolds.add(caller);
            }
        }
    }

    void abandoned(SimulatedCaller caller) {
        world.sawIf(caller.terms().minimumHoldMillis() > 0, Seen.MINIMUM_HOLD_ABANDONED);
        caller.minimumHoldEndNanos = 0;
        minimumHolds.remove(caller);
    }

    void released(Release release) {
        SimulatedCaller last = null;
        for (SimulatedCaller caller : admitted) {
            if (caller.owner().equals(release.owner())) {
                check(!caller.lease.isOpen(), "a lease ends before its release");
                check(!caller.leftToExpire, "no key is freed under a holder that may be at work");
                last = caller;
            }
        }
        released.add(release.owner());
        long owedNanos = last == null ? 0 : last.minimumHoldEndNanos;
        check(
                Math.max(world.now(), release.keepUntilNanos()) == Math.max(world.now(), owedNanos),
                "a release keeps the name for what is left of a collected lease's minimum hold");
    }

    void puttingBackMinimumHold(Grant grant, long millis) {
        long endNanos = world.now() + MILLISECONDS.toNanos(millis - 1);
        check(
                admitted.stream()
                        .anyMatch(
                                caller -> caller.lease.grant().equals(grant) && caller.minimumHoldEndNanos > endNanos),
                "a minimum hold is put back for no longer than it is owed");
    }

    void excuseMinimumHolds(String owner) {
        excused.add(serialOf(owner));
    }

    /** A closed client puts nothing back, and nobody can where the server has gone back to another holder. */
    void serverChanged(boolean wentBack) {
        for (SimulatedCaller caller : admitted) {
            if (caller.client.hasStopped()) {
                excuseMinimumHolds(caller.owner());
            }
        }
        if (wentBack) {
            excused.addAll(redis.serialsEverGranted());
            redis.holders().forEach(owner -> restored.add(serialOf(owner)));
        }
    }

    void clientStopped() {
        if (world.inGrace()) {
            serverChanged(false);
        }
    }

    private void checkMinimumHolds() {
        minimumHolds.removeIf(caller -> world.now() >= sureEndNanos(caller));
        if (world.inGrace() || minimumHolds.isEmpty()) {
            return;
        }
        List<String> held =
                redis.holders().stream().map(SimulatedRedis::serialOf).toList();
        for (SimulatedCaller caller : minimumHolds) {
            String serial = serialOf(caller.owner());
            if (!held.contains(serial) && !excused.contains(serial)) {
                throw new AssertionError("Broken: the name stays taken for the minimum hold of " + caller);
            }
        }
    }

    /** Returns until when Redis has a minimum hold, however late the release. */
    private long sureEndNanos(SimulatedCaller caller) {
        return claimedNanos(caller) + MILLISECONDS.toNanos(caller.terms().minimumHoldMillis());
    }

    // At every step

    void checkAll() {
        openButInvalid.removeIf(caller -> !caller.lease.isOpen());
        check(openButInvalid.stream().noneMatch(this::isValid), "an invalid lease stays invalid");
        valid.stream().filter(caller -> !isValid(caller)).forEach(openButInvalid::add);
        valid.removeIf(caller -> !isValid(caller));
        for (SimulatedCaller caller : valid) {
            if (!world.inGrace() && !redis.protects(caller.owner())) {
                throw new AssertionError("Broken: Redis backs the valid lease of " + caller);
            }
            checkLength(caller);
            checkHost(caller);
            checkCompany(caller);
        }
        checkPermits();
        checkMinimumHolds();
    }

    private void checkLength(SimulatedCaller caller) {
        long heldNanos = world.now() - caller.lease.startNanos();
        check(caller.terms().renewed() || heldNanos < caller.terms().leaseNanos(), "a fixed lease ends on time");
        if (caller.client.isPastMaxHold(caller.lease)) {
            check(caller.kind() == LeaseKind.LEADER, "a lease ends at maxHold");
            world.saw(Seen.LEADER_OUTLIVED_MAX_HOLD);
        }
    }

    private void checkHost(SimulatedCaller caller) {
        String host = redis.hostOf(caller.owner());
        check(host == null || !world.isQuiet() || !released.contains(host), "no guest keeps a released writer's key");
        world.sawIf(isUnderOwnWriter(caller) && caller.ownWriter.lease.isLost(), Seen.GUEST_OUTLIVED_A_LOST_WRITER);
    }

    private void checkCompany(SimulatedCaller caller) {
        for (SimulatedCaller other : valid) {
            if (caller.kind().isShared()) {
                boolean isApart = !other.client.equals(caller.client);
                world.sawIf(isApart && other.kind() == LeaseKind.READ, Seen.READERS_IN_TWO_CLIENTS);
                world.sawIf(permitsOf(other) != permitsOf(caller), Seen.TWO_NUMBERS_HELD);
            } else {
                check(
                        other.equals(caller) || caller.equals(other.ownWriter),
                        "only its own readers are beside a writer");
            }
        }
    }

    private void checkPermits() {
        int most = valid.stream().mapToInt(Promises::permitsOf).max().orElse(0);
        check(most == 0 || valid.size() <= most, "no more permits are held than the largest number of a holder");
        world.sawIf(most > 1 && valid.size() == most, Seen.EVERY_PERMIT_HELD);
    }

    // At the end

    void checkNothingIsLeft() {
        check(redis.waiters().isEmpty(), "no place is left in the queue");
        for (String owner : redis.holders()) {
            if (!restored.contains(serialOf(owner)) && admitted.stream().noneMatch(caller -> mayLeave(caller, owner))) {
                throw new AssertionError("Broken: nothing is left in Redis, but it has " + owner);
            }
        }
    }

    private boolean mayLeave(SimulatedCaller caller, String owner) {
        if (!serialOf(owner).equals(serialOf(caller.owner()))) {
            return false;
        }
        LeaseState lease = caller.lease;
        Grant grant = lease.grant();
        return caller.leftToExpire
                || (SimulatedRedis.isMinimumHold(owner)
                        ? caller.minimumHoldEndNanos > 0
                        : grant.owner().equals(owner) && !grant.terms().renewed() && lease.isLost());
    }

    private boolean isValid(SimulatedCaller caller) {
        return caller.lease.isSurelyValid(world.now());
    }

    private long claimedNanos(SimulatedCaller caller) {
        return claimsBySerial.get(serialOf(caller.owner())).sentNanos();
    }

    private static boolean isUnderOwnWriter(SimulatedCaller caller) {
        return caller.ownWriter != null;
    }

    private static int permitsOf(SimulatedCaller caller) {
        return caller.terms().mode().permits();
    }
}
