package dev.latchkey.internal.lock;

import static dev.latchkey.internal.lease.OwnerIds.SHARED;
import static dev.latchkey.internal.lock.SimulatedWorld.check;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.lease.Reclaim;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.lock.LeaseKind;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * One key in Redis, with its holders. It follows the lock's scripts branch by branch, so a change to one of them belongs
 * here too. The scripts themselves are tested against real Redis.
 *
 * <p>The counter of tokens survives a change of server, as it in effect does by following the clock. So do tombstones,
 * since this network can take a late request to the next server, which a real one cannot.
 */
final class SimulatedRedis {
    private final SimulatedWorld world;
    private final Scenario scenario;
    private final SimulatedQueue queue;
    private final Set<String> tombstones = new HashSet<>();
    private final Map<String, Long> firstWrittenNanos = new HashMap<>();
    private final Map<String, Long> members = new TreeMap<>();
    private String key;
    private long keyEndNanos;
    private long counter;

    /** What a replica or a file has of the key. */
    record Snapshot(String key, long keyEndNanos, Map<String, Long> members) {
        static final Snapshot EMPTY = new Snapshot(null, 0, Map.of());
    }

    SimulatedRedis(SimulatedWorld world, Scenario scenario, Consumer<String> wake) {
        this.world = world;
        this.scenario = scenario;
        this.queue = new SimulatedQueue(world, wake);
    }

    /** Returns the start of an owner id, which a writer shares with its guests and any owner with its minimum hold. */
    static String serialOf(String owner) {
        return owner.substring(0, owner.indexOf(':', owner.indexOf(':', owner.indexOf(':') + 1) + 1) + 1);
    }

    static boolean isMinimumHold(String owner) {
        return owner.contains(OwnerIds.MINIMUM_HOLD_TAG);
    }

    // What the checks see

    /** Returns the owner ids that hold the key now. */
    List<String> holders() {
        String holder = holder();
        if (!SHARED.equals(holder)) {
            return holder == null ? List.of() : List.of(holder);
        }
        return members.keySet().stream().filter(this::isMember).toList();
    }

    /** Returns whether the key keeps rivals out on behalf of this owner. */
    boolean protects(String owner) {
        return owner.equals(holder()) || isMember(owner) || (isSharer(owner) && isGuest(owner));
    }

    /** Returns the writer under whose key this owner is a guest, or null. */
    String hostOf(String owner) {
        return isGuest(owner) ? holder() : null;
    }

    /** Returns for how long this owner would keep rivals out if it died now. */
    long nanosLeftOf(String owner) {
        return (owner.equals(holder()) ? keyEndNanos : members.getOrDefault(owner, 0L)) - world.now();
    }

    Set<String> serialsEverGranted() {
        return firstWrittenNanos.keySet();
    }

    List<String> waiters() {
        return queue.owners();
    }

    long firstWrittenNanos(String owner) {
        return firstWrittenNanos.get(serialOf(owner));
    }

    long lastToken() {
        return counter;
    }

    Snapshot snapshot() {
        return new Snapshot(key, keyEndNanos, Map.copyOf(members));
    }

    void restore(Snapshot snapshot) {
        key = snapshot.key();
        keyEndNanos = snapshot.keyEndNanos();
        members.clear();
        members.putAll(snapshot.members());
        queue.clear();
    }

    @Override
    public String toString() {
        return (SHARED.equals(holder()) ? "members " : "key ") + holders() + ", queue " + waiters();
    }

    // claim-release.lua and release.lua

    Claim.Answer claim(Claim claim) {
        String owner = claim.owner();
        boolean isRepeat = owner.equals(holder()) || isMember(owner);
        if (!isRepeat && tombstones.contains(owner)) {
            world.saw(Seen.LATE_CLAIM_REFUSED);
            return scenario.refusal("", -1);
        }
        if (claim.terms().kind().isShared()) {
            return claimShared(claim, isRepeat);
        }
        if (isRepeat) {
            extendKey(claim.keyMillis());
            return grant(claim);
        }
        String holder = holder();
        String first = holder == null ? queue.first() : null;
        if (holder == null && (first == null || first.equals(owner))) {
            queue.leave(owner);
            putOwner(owner, claim.keyMillis());
            return grant(claim);
        }
        if (claim.queueIfRefused()) {
            queue.join(owner);
        } else if (queue.leave(owner) && SHARED.equals(holder)) {
            queue.wakeFirst();
        }
        return holder != null ? heldBy(holder, keyEndNanos) : scenario.refusal(first, queue.nanosLeft(first));
    }

    /** The time left of the minimum hold is as of the sending. */
    void release(Release release, long keepMillis) {
        String owner = release.owner();
        if (release.terms().kind().isShared() || !release.guests().isEmpty()) {
            releaseShared(release, keepMillis);
            return;
        }
        String holder = holder();
        if (!owner.equals(holder)) {
            queue.leave(owner);
        } else if (keepMillis > 0) {
            putOwner(release.minimumHoldOwner(), keepMillis);
            world.saw(Seen.MINIMUM_HOLD_OF_A_KEY);
        } else {
            key = null;
        }
        if (release.tombstone()) {
            tombstones.add(owner);
        }
        if (holder == null || holder.equals(owner) || holder.equals(SHARED)) {
            queue.wakeFirst();
        }
    }

    private Claim.Answer grant(Claim claim) {
        firstWrittenNanos.putIfAbsent(serialOf(claim.owner()), world.now());
        int tokens = world.oneIn(8) ? Math.min(1 + world.below(3), claim.tokens()) : claim.tokens();
        counter += tokens;
        return new Claim.Granted(counter - tokens + 1, tokens);
    }

    private Claim.Answer heldBy(String holder, long endNanos) {
        return scenario.refusal(holder, endNanos - world.now());
    }

    // shared.lua

    private Claim.Answer claimShared(Claim claim, boolean isRepeat) {
        String owner = claim.owner();
        Claim.Answer refusal = isRepeat ? null : refusalOfSharer(owner);
        boolean left = false;
        if (refusal instanceof Claim.Refused && claim.queueIfRefused()) {
            queue.join(owner);
        } else if (!isRepeat) {
            left = queue.leave(owner);
        }
        if (refusal == null) {
            if (holder() == null) {
                startSharing();
            }
            putMember(owner, claim.keyMillis());
            expireWithMembers();
        }
        if (left) {
            wakeInTurn();
        }
        return refusal == null ? grant(claim) : refusal;
    }

    private Claim.Answer refusalOfSharer(String owner) {
        String holder = holder();
        if (holder != null && !holder.equals(SHARED)) {
            return heldBy(holder, keyEndNanos);
        }
        members.values().removeIf(endNanos -> endNanos <= world.now());
        boolean isPermit = queue.modeOf(owner).kind() == LeaseKind.PERMIT;
        int held = holder != null && isPermit ? members.size() : 0;
        long nanosLeft = SimulatedQueue.PLACE_NANOS;
        if (held > 0) {
            String latest = Collections.max(members.entrySet(), Map.Entry.comparingByValue())
                    .getKey();
            if (!queue.modeOf(owner).agreesWith(queue.modeOf(latest))) {
                return new Claim.Rejected(ClaimRequest.otherNumber("name", queue.modeOf(owner), latest));
            }
            Map.Entry<String, Long> earliest = Collections.min(members.entrySet(), Map.Entry.comparingByValue());
            if (held >= queue.limitOf(owner)) {
                return heldBy(earliest.getKey(), earliest.getValue());
            }
            nanosLeft = earliest.getValue() - world.now();
        }
        String waiter = queue.inTheWayOf(owner, held);
        if (waiter == null) {
            return null;
        }
        world.sawIf(holder != null && !isPermit, Seen.READER_BEHIND_A_WAITING_WRITER);
        long placeNanos = queue.nanosLeft(waiter);
        return scenario.refusal(waiter, placeNanos > 0 ? Math.min(nanosLeft, placeNanos) : nanosLeft);
    }

    private void releaseShared(Release release, long keepMillis) {
        String owner = release.owner();
        String holder = holder();
        boolean isGuest = isGuest(owner);
        boolean held = owner.equals(holder) || (SHARED.equals(holder) && members.remove(owner) != null);
        if (owner.equals(holder)) {
            startSharing();
        } else if (!held) {
            queue.leave(owner);
        }
        if (release.tombstone() || isGuest) {
            tombstones.add(owner);
        }
        if (held) {
            for (Release.Guest guest : release.guests()) {
                boolean stays = putSuccessor(guest.owner(), guest.leaseMillis());
                world.saw(stays ? Seen.GUEST_BECAME_A_MEMBER : Seen.GUEST_RELEASED_BEFORE_ITS_HOST);
            }
            if (keepMillis > 0 && putSuccessor(release.minimumHoldOwner(), keepMillis)) {
                world.saw(Seen.MINIMUM_HOLD_OF_A_MEMBER);
            }
            if (SHARED.equals(holder) && (keepMillis > 0 || !release.guests().isEmpty())) {
                queue.wakeFirst();
            }
            expireWithMembers();
        }
        wakeInTurn();
    }

    private boolean putSuccessor(String owner, long millis) {
        if (!tombstones.contains(owner)) {
            putMember(owner, millis);
        }
        return !tombstones.contains(owner);
    }

    private void wakeInTurn() {
        String first = queue.first();
        String holder = holder();
        if (first == null || (holder != null && !holder.equals(SHARED))) {
            return;
        }
        if (queue.limitOf(first) > 0) {
            queue.wakeSharers(holders().size());
        } else if (holder == null || keyEndNanos - world.now() < SECONDS.toNanos(1)) {
            queue.wakeFirst();
        }
    }

    // renew.lua and reclaim.lua

    boolean renew(String owner, long millis) {
        if (isSharer(owner)) {
            world.sawIf(isGuest(owner), Seen.GUEST_RENEWED_ITS_HOST);
            world.sawIf(isMember(owner), Seen.MEMBER_RENEWED);
            return extendSharer(owner, millis);
        }
        if (owner.equals(holder())) {
            extendKey(millis);
        }
        return owner.equals(holder());
    }

    boolean reclaim(Reclaim reclaim) {
        String owner = reclaim.owner();
        long extensionMillis = reclaim.renewed() ? reclaim.millis() : 0;
        String holder = holder();
        if (isSharer(owner)) {
            if (extendSharer(owner, extensionMillis)) {
                return true;
            }
            if ((holder != null && !holder.equals(SHARED)) || !mayPutBack(reclaim)) {
                return SHARED.equals(holder) && holders().contains(leaseOf(owner));
            }
            if (holder == null) {
                startSharing();
            }
            putMember(owner, reclaim.millis());
            expireWithMembers();
            world.saw(isMinimumHold(owner) ? Seen.MINIMUM_HOLD_PUT_BACK : Seen.MEMBER_PUT_BACK);
            return true;
        }
        if (owner.equals(holder)) {
            extendKey(extensionMillis);
        } else if (holder == null && mayPutBack(reclaim)) {
            putOwner(owner, reclaim.millis());
            world.saw(isMinimumHold(owner) ? Seen.MINIMUM_HOLD_PUT_BACK : Seen.KEY_PUT_BACK);
        } else if (holder != null && isMinimumHold(owner)) {
            if (holder.equals(leaseOf(owner))) {
                return true;
            }
            if (mayPutBack(reclaim)) {
                key = owner;
                keyEndNanos = Math.max(keyEndNanos, after(reclaim.millis()));
            }
        }
        return owner.equals(holder());
    }

    private static String leaseOf(String owner) {
        return owner.replace(OwnerIds.MINIMUM_HOLD_TAG, ":");
    }

    private boolean mayPutBack(Reclaim reclaim) {
        boolean isInTime = world.inGrace() && world.serverChangedSince(reclaim.seenNanos());
        boolean hasEnded = tombstones.contains(reclaim.owner());
        world.sawIf(isInTime && hasEnded, Seen.LATE_PUT_BACK_REFUSED);
        return isInTime && !hasEnded;
    }

    // holders.lua and lock-key.lua

    private String holder() {
        return world.now() < keyEndNanos ? key : null;
    }

    private boolean isSharer(String owner) {
        return queue.modeOf(owner).kind().isShared();
    }

    private boolean isGuest(String owner) {
        String holder = holder();
        return holder != null && !holder.equals(owner) && holder.startsWith(serialOf(owner)) && !isMinimumHold(holder);
    }

    private boolean isMember(String owner) {
        return SHARED.equals(holder()) && members.getOrDefault(owner, 0L) > world.now();
    }

    private boolean extendSharer(String owner, long millis) {
        if (isGuest(owner)) {
            extendKey(millis);
            return true;
        }
        if (!isMember(owner)) {
            return false;
        }
        putMember(owner, millis);
        expireWithMembers();
        return true;
    }

    private void startSharing() {
        members.clear();
        key = SHARED;
    }

    private void putMember(String owner, long millis) {
        members.merge(owner, after(millis), Math::max);
    }

    private void expireWithMembers() {
        keyEndNanos = members.isEmpty() ? 0 : Collections.max(members.values());
    }

    private void putOwner(String owner, long millis) {
        key = owner;
        keyEndNanos = after(millis);
    }

    private void extendKey(long millis) {
        check(!isMinimumHold(key) || after(millis) <= keyEndNanos, "nothing prolongs a minimum hold");
        keyEndNanos = Math.max(keyEndNanos, after(millis));
    }

    private long after(long millis) {
        return world.now() + MILLISECONDS.toNanos(millis);
    }
}
