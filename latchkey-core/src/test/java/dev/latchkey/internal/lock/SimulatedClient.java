package dev.latchkey.internal.lock;

import static dev.latchkey.internal.lock.SimulatedWorld.check;

import dev.latchkey.internal.lease.Grant;
import dev.latchkey.internal.lease.LeaseSettings;
import dev.latchkey.internal.lease.LeaseState;
import dev.latchkey.internal.lease.LeaseTerms;
import dev.latchkey.internal.lease.MinimumHolds;
import dev.latchkey.internal.lease.Mode;
import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.lease.Reclaim;
import dev.latchkey.internal.lease.Release;
import dev.latchkey.internal.lease.Renewal;
import dev.latchkey.internal.lock.interop.ForeignHolderPolicy;
import dev.latchkey.internal.waiting.Claim;
import dev.latchkey.internal.waiting.WaitState;
import dev.latchkey.internal.waiting.Waiter;
import dev.latchkey.lock.LeaseKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * One client of a {@link Simulation}. It stands in for the {@link LockDriver} and the callers of a real {@link LockState}, and
 * checks what each holder is told. As with the driver, an idle state is retired and gets only late answers.
 */
final class SimulatedClient implements WaitState.Effects {
    private static final Thread CLOSER = new Thread("closer");
    private static final List<Thread> BLOCKED_THREADS = Arrays.asList(CLOSER, new Thread("worker"), null);

    private final String id;
    private final SimulatedWorld world;
    private final Scenario scenario;
    private final SimulatedLink link;
    private final Promises promises;
    private final LeaseSettings settings;
    private final Semaphore roomForMinimumHolds = new Semaphore(MinimumHolds.MAX_WATCHED);

    private final List<SimulatedCaller> waiting = new ArrayList<>();
    private final List<SimulatedCaller> unclosed = new ArrayList<>();
    private final WaitPromises waits;

    private LockState state;
    private int serial;
    private boolean closing;
    private boolean stopped;

    /** The state whose event is in progress, which may be a retired one. */
    private LockState stepping;

    SimulatedClient(int number, Scenario scenario, SimulatedLink link) {
        this.id = "latchkey:" + number + ":";
        this.world = link.world();
        this.scenario = scenario;
        this.link = link;
        this.promises = link.promises();
        this.settings = scenario.newSettings();
        this.waits = new WaitPromises(world, waiting, this::validCallers);
        this.state = newState();
    }

    boolean owns(String owner) {
        return owner.startsWith(id);
    }

    int waiters() {
        return waiting.size();
    }

    boolean hasLeases() {
        return !unclosed.isEmpty();
    }

    boolean hasStopped() {
        return stopped;
    }

    boolean isIdle() {
        return state.isIdle();
    }

    long dueNanos() {
        return state.dueNanos();
    }

    boolean isPastMaxHold(LeaseState lease) {
        return now() - lease.startNanos() >= maxHoldNanos();
    }

    long maxHoldNanos() {
        return settings.maxHold().map(Duration::toNanos).orElse(Long.MAX_VALUE);
    }

    // What callers do

    void arrive() {
        Mode mode = scenario.nextMode();
        enqueue(scenario.nextTerms(settings, mode), scenario.nextWaitNanos(mode), null);
    }

    /** A writer takes the read lock. */
    void readUnderWriter() {
        if (closing || !scenario.hasReaders()) {
            return;
        }
        for (SimulatedCaller writer : validCallers()) {
            if (writer.kind() == LeaseKind.EXCLUSIVE && writer.collected && !writer.died) {
                writer.hasRead = true;
                SimulatedCaller reader =
                        enqueue(scenario.nextTerms(settings, Mode.READ).withMinimumHold(Duration.ZERO), 0, writer);
                check(reader.lease != null, "a writer gets the read lock at once");
                collect(reader);
            }
        }
    }

    private SimulatedCaller enqueue(LeaseTerms terms, long waitNanos, SimulatedCaller ownWriter) {
        SimulatedCaller caller =
                new SimulatedCaller(this, state, terms, waitNanos, world.pick(BLOCKED_THREADS), ownWriter);
        if (!closing) {
            waiting.add(caller);
            step(state, () -> caller + " arrives for " + waitNanos + " ns", () -> state.arrive(caller.waiter, now()));
        }
        return caller;
    }

    /** The callers that have been admitted wake up. */
    void collectAll() {
        List.copyOf(unclosed).forEach(this::collect);
    }

    private void collect(SimulatedCaller caller) {
        if (caller.collected) {
            return;
        }
        caller.collected = caller.lease.collect();
        if (caller.collected) {
            promises.collected(caller);
        } else {
            check(stopped && !caller.lease.isOpen(), "only a closing client takes a lease back");
            unclosed.remove(caller);
        }
    }

    void closeOne() {
        if (hasLeases()) {
            SimulatedCaller caller = world.pick(unclosed);
            collect(caller);
            if (caller.collected) {
                close(caller);
            }
        }
    }

    private void close(SimulatedCaller caller) {
        boolean wasValid = caller.lease.isSurelyValid(now());
        caller.leftToExpire &= caller.lease.grant().terms().renewed();
        step(caller.state, () -> "closes " + caller, () -> {
            check(caller.state.close(caller.lease, now()) == !wasValid, "close reports a loss, and only that");
            check(caller.toldOfLoss == !wasValid, "onLost runs for a loss, and only for that");
        });
        step(caller.state, () -> "closes it again", () -> {
            check(!caller.state.close(caller.lease, now()), "a second close reports nothing");
        });
        unclosed.remove(caller);
    }

    void abandonOne() {
        if (hasLeases() && world.oneIn(2)) {
            SimulatedCaller caller = unclosed.get(unclosed.size() - 1);
            if (caller.ownWriter == null && !caller.hasRead && caller.lease.isOpen()) {
                promises.abandoned(caller);
                abandon(caller);
                check(!caller.lease.isOpen(), "an abandoned lease ends");
                unclosed.remove(caller);
                world.saw(Seen.ABANDONED_AFTER_ADMISSION);
            }
        } else if (!waiting.isEmpty()) {
            abandon(world.pick(waiting));
        }
    }

    void abandonAll() {
        while (!waiting.isEmpty()) {
            abandon(world.pick(waiting));
        }
    }

    private void abandon(SimulatedCaller caller) {
        waiting.remove(caller);
        step(caller.state, () -> "abandons " + caller, () -> caller.state.abandon(caller.waiter, now()));
    }

    /** A holder's thread dies, or its lease is ended for it, as when a leader resigns or a multi-lock loses another name. */
    void strikeOne() {
        if (!hasLeases()) {
            return;
        }
        SimulatedCaller caller = world.pick(unclosed);
        if (caller.kind() != LeaseKind.LEADER && world.oneIn(2)) {
            caller.died = true;
            return;
        }
        world.sawIf(caller.lease.isOpen(), Seen.REVOKED);
        step(caller.state, () -> "revokes " + caller, () -> {
            caller.lease.lose("it was revoked", !stopped);
            caller.state.revoked(caller.lease, now());
        });
    }

    // What the client does

    void ring() {
        if (state.dueNanos() <= now()) {
            LockState rung = state;
            step(rung, () -> "rings", () -> rung.advance(now()));
            check(rung.dueNanos() > now(), "the next alarm is later than this one");
        }
        waits.alarmRang();
        for (SimulatedCaller caller : unclosed) {
            check(caller.lease.isSurelyValid(now()) || caller.toldOfLoss, "a holder is told of its loss on time");
        }
    }

    void woken() {
        step(state, () -> "is woken", () -> state.woken(now()));
    }

    void serverChanged() {
        step(state, () -> "hears of the new server", () -> state.serverChanged(now()));
    }

    void shutDown() {
        closing = true;
        List<SimulatedCaller> valid = validCallers();
        step(state, () -> "shuts down", () -> state.shutDown(CLOSER, now()));
        check(waiting.isEmpty(), "shutdown ends every wait");
        for (SimulatedCaller caller : valid) {
            boolean isUnattended = caller.waiter.blockedOn(CLOSER) || caller.died;
            check(caller.lease.isOpen() != isUnattended, "shutdown ends the leases that nobody could close");
            world.sawIf(isUnattended, Seen.FREED_AT_SHUTDOWN);
        }
        world.send(this::stopWaiting);
    }

    private void stopWaiting() {
        stopped = true;
        promises.clientStopped();
        for (SimulatedCaller caller : unclosed) {
            if (caller.lease.isOpen()) {
                caller.leftToExpire = caller.collected && caller.kind() != LeaseKind.LEADER;
                world.sawIf(caller.leftToExpire, Seen.LEFT_TO_EXPIRE);
                world.sawIf(caller.kind() == LeaseKind.LEADER, Seen.LEADER_RESIGNED_AT_SHUTDOWN);
            }
        }
        step(state, () -> "stops waiting for holders", () -> {
            List<LeaseState> open = state.openLeases();
            open.forEach(LeaseState::stopWaitingForHolder);
            open.forEach(lease -> state.revoked(lease, now()));
        });
        check(unclosed.stream().allMatch(caller -> caller.toldOfLoss), "no lease outlasts its client");
    }

    private void step(LockState target, Supplier<String> description, Runnable event) {
        world.log(() -> id + " " + description.get());
        stepping = target;
        waits.eventBegins();
        event.run();
        check(target.equals(state) || target.isIdle(), "a retired state stays idle");
        if (state.isIdle()) {
            check(waiting.isEmpty() && validCallers().isEmpty(), "an idle state has no waiter and no lease");
            check(roomForMinimumHolds.availablePermits() == MinimumHolds.MAX_WATCHED, "it has given back its room");
            state = newState();
        } else if (target.equals(state)) {
            waits.eventEnded(state.dueNanos());
        }
    }

    private LockState newState() {
        return new LockState(settings, this::newOwner, new ForeignHolderPolicy(), roomForMinimumHolds, this);
    }

    private String newOwner(Mode mode) {
        String tag = switch (mode.kind()) {
            case EXCLUSIVE -> ":";
            case READ -> OwnerIds.READER_TAG;
            case LEADER -> ":leader:";
            case PERMIT -> ":permit-" + mode.permits() + "-" + mode.formerPermits() + ":";
        };
        return id + ++serial + tag + "@";
    }

    // What the state machine asks of Redis

    @Override
    public void claim(Claim claim) {
        waits.claimed(claim);
        LockState sender = stepping;
        link.claim(
                claim,
                (answer, resent) -> step(sender, () -> "hears " + answer + " for " + claim.owner(), () -> {
                    waits.answered(claim, answer);
                    promises.answered(claim);
                    sender.answered(claim, answer, resent, now());
                }),
                failure -> step(sender, () -> "gives up on " + claim.owner(), () -> {
                    waits.unanswered(claim);
                    sender.claimFailed(claim, failure, now());
                }));
    }

    @Override
    public void renew(Grant grant) {
        SimulatedCaller holder = holderOf(grant);
        check(holder != null && !holder.died, "what is renewed is held by a live thread");
        check(grant.terms().renewed(), "a fixed lease is not renewed");
        LockState sender = stepping;
        link.renew(grant, result -> {
            List<SimulatedCaller> valid = validCallers();
            step(
                    sender,
                    () -> "hears " + result + " for the renewal of " + grant.owner(),
                    () -> sender.renewalEnded(grant, result, now()));
            world.sawIf(result == Renewal.RENEWED, closing ? Seen.RENEWED_AT_SHUTDOWN : Seen.RENEWED);
            world.sawIf(result == Renewal.FORGOTTEN, Seen.FORGOTTEN);
            for (SimulatedCaller caller : valid) {
                boolean isGone = result == Renewal.LOST && caller.lease.grant().equals(grant);
                check(caller.died || caller.lease.isOpen() != isGone, "a renewal ends a lease only if that is gone");
            }
        });
    }

    @Override
    public void reclaim(Grant grant, Reclaim reclaim) {
        if (SimulatedRedis.isMinimumHold(reclaim.owner())) {
            promises.puttingBackMinimumHold(grant, reclaim.millis());
        } else {
            check(holderOf(grant) != null, "what is put back is held");
            long claimedMillis = promises.claimedMillis(grant);
            check(reclaim.millis() <= claimedMillis + 1, "a key is put back for no longer than claimed");
        }
        check(reclaim.millis() > 0, "Redis takes only a positive time to live");
        LockState sender = stepping;
        link.reclaim(grant, reclaim, result -> {
            long validUntilNanos = grant.validUntilNanos();
            step(
                    sender,
                    () -> "hears " + result + " for the reclaim of " + reclaim.owner(),
                    () -> sender.reclaimEnded(grant, reclaim, result, now()));
            check(grant.validUntilNanos() == validUntilNanos, "a reclaim extends no validity");
        });
    }

    @Override
    public void release(Release release) {
        world.log(() -> "    releases " + release.owner() + " " + release.guests());
        promises.released(release);
        waits.released(release.owner());
        link.release(release);
    }

    // What the state machine tells callers

    @Override
    public void decide(Waiter waiter, Waiter.Verdict verdict) {
        SimulatedCaller caller = waiting.stream()
                .filter(each -> each.waiter.equals(waiter))
                .findAny()
                .orElseThrow(() -> new AssertionError("Broken: only a caller that waits gets a verdict"));
        if (verdict instanceof Waiter.Admitted admitted) {
            caller.lease = admitted.lease();
            unclosed.add(caller);
            promises.admitted(caller);
        }
        waits.decided(caller, verdict);
        world.log(() -> "    " + verdict.getClass().getSimpleName() + " " + caller);
        waiting.remove(caller);
    }

    @Override
    public void lost(LeaseState lease) {
        SimulatedCaller caller = unclosed.stream()
                .filter(each -> each.lease.equals(lease) && !each.toldOfLoss)
                .findAny()
                .orElseThrow(() -> new AssertionError("Broken: a loss is announced once"));
        world.log(() -> "    loses " + caller);
        caller.toldOfLoss = true;
        boolean ranOut = !caller.terms().renewed()
                && now() - lease.startNanos() >= caller.terms().leaseNanos();
        world.sawIf(ranOut, caller.ownWriter != null ? Seen.FIXED_GUEST_RAN_OUT : Seen.FIXED_LEASE_RAN_OUT);
        if (now() < lease.grant().validUntilNanos() && !closing) {
            world.sawIf(isPastMaxHold(lease), Seen.MAX_HOLD_REACHED);
            world.sawIf(caller.died, Seen.THREAD_DIED);
        }
    }

    @Override
    public void heldLong(LeaseState lease, long heldNanos) {
        check(lease.kind() != LeaseKind.LEADER, "a long term brings no warning");
    }

    @Override
    public void waitedLong(Waiter waiter, long waitedNanos, String holder) {
        check(waiter.terms().kind() != LeaseKind.LEADER, "a candidate's long wait brings no warning");
    }

    @Override
    public void alert(Waiter waiter) {}

    // Questions

    private List<SimulatedCaller> validCallers() {
        return unclosed.stream()
                .filter(caller -> caller.lease.isSurelyValid(now()))
                .toList();
    }

    private SimulatedCaller holderOf(Grant grant) {
        return validCallers().stream()
                .filter(caller -> caller.lease.grant().equals(grant))
                .findAny()
                .orElse(null);
    }

    private long now() {
        return world.now();
    }
}
