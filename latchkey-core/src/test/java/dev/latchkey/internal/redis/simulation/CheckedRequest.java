package dev.latchkey.internal.redis.simulation;

import static dev.latchkey.internal.redis.simulation.World.millis;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Reply;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.function.Consumer;

/** One caller's request, which holds its answer against the model's record of what ran. */
final class CheckedRequest implements Batcher.Request {
    /** How long the manual lets a primary go on alone after a majority last heard from it. */
    private static final long CONFIRMATION_NANOS = millis(2_000);

    private final World world;
    private final Context context;
    private final int id;
    private final Kind kind;
    private final int slot;
    private final String flaw;
    private final long addedNanos;
    private final Queue<CheckedRequest> unsentInLane;
    private final Consumer<CheckedRequest> onAnswer;
    private int sendings;
    private long answeredNanos = Node.NEVER;
    private boolean resent;
    private Failure failure;

    enum Kind {
        PLAIN,
        ACKNOWLEDGED,
        ACKNOWLEDGED_AS_WRITTEN,
        AFTER_GRACE
    }

    /** What all the requests of a schedule share. The replicas are the client's setting. */
    record Context(Deployment deployment, Scripts scripts, ClientTimer timer, Duration timeout, OptionalInt replicas) {}

    /** Joins the lane's unsent requests. {@link Scripts} explains the flaw, which is empty in a good request. */
    CheckedRequest(
            Context context,
            int id,
            Kind kind,
            int slot,
            String flaw,
            Queue<CheckedRequest> unsentInLane,
            Consumer<CheckedRequest> onAnswer) {
        this.world = context.deployment().world;
        this.context = context;
        this.id = id;
        this.kind = kind;
        this.slot = slot;
        this.flaw = flaw;
        this.addedNanos = world.now();
        this.unsentInLane = unsentInLane;
        this.onAnswer = onAnswer;
        unsentInLane.add(this);
    }

    @Override
    public void writeTo(Call call) {
        if (sendings++ == 0) {
            world.check(unsentInLane.poll() == this, "requests leave a lane in the order they were added", this);
        } else {
            world.reach(Milestone.SPLIT_FROM_A_BATCH);
        }
        call.key(Keys.inSlot(slot, "request" + id)).arg(id + flaw);
    }

    @Override
    public void replied(Reply reply) {
        resent = reply.resent();
        world.note(this + (resent ? " is done, as resent" : " is done"));
        world.reach(resent ? Milestone.REPLIED_AS_RESENT : Milestone.REPLIED);
        boolean isOwn = reply.hasNext() && reply.nextLong() == id;
        world.check(isOwn, "a request gets its own part of the reply", this);
        if (isOwn) {
            Scripts.Run run = context.scripts().runsOf(id).get((int) reply.nextLong());
            if (kind != Kind.PLAIN) {
                checkReplicas(run);
            }
        }
        answered();
    }

    private void checkReplicas(Scripts.Run run) {
        int copies = run.stream().replicasThatGot(run.offset());
        if (context.replicas().isPresent()) {
            world.check(copies >= context.replicas().getAsInt(), "a write is done only once n replicas have it", this);
            return;
        }
        world.check(
                copies >= run.stream().replicasNeverInterrupted(),
                "by default, a write waits for as many replicas as have answered all along",
                this);
        boolean cutOff =
                context.deployment().hasVoters() && world.now() - run.node().isolatedNanos > CONFIRMATION_NANOS;
        world.check(copies > 0 || !cutOff, "a primary that is cut off from the majority does not go on alone", this);
        world.reachIf(copies < context.deployment().replicas(), Milestone.WENT_ON_WITHOUT_A_REPLICA);
    }

    @Override
    public void failed(Failure failure) {
        this.failure = failure;
        String message = failure.message();
        world.reach(failure.mayHaveRun() ? Milestone.OUTCOME_UNKNOWN : Milestone.REFUSED);
        if (failure.kind() == Failure.Kind.CLOSED) {
            // Closing fails calls in the order of their identity hashes, so these answers stay out of the trace.
            world.reachIf(failure.mayHaveRun(), Milestone.CLOSED_IN_FLIGHT);
        } else {
            world.note(this + (failure.mayHaveRun() ? " is in doubt: " : " is refused: ") + message);
        }
        world.reachIf(message.contains("grace period"), Milestone.TIMED_OUT_IN_GRACE);
        world.reachIf(message.contains("required replicas"), Milestone.TIMED_OUT_FOR_REPLICAS);
        world.reachIf(message.contains("no majority"), Milestone.TIMED_OUT_UNCONFIRMED);
        // A batch has the deadline of its oldest request, which is at most a quarter of the timeout older.
        if (world.now() - addedNanos < context.timeout().toNanos() * 3 / 4) {
            world.check(failure.kind() != Failure.Kind.UNAVAILABLE, "a request is tried until its time is up", this);
            world.check(!flaw.isEmpty() || !message.contains("A bad request"), "a bad request fails no other", this);
        }
        answered();
    }

    private void answered() {
        world.check(!isAnswered(), "a request gets only one answer", this);
        answeredNanos = world.now();
        long deadlineNanos = addedNanos + context.timeout().toNanos();
        if (answeredNanos > deadlineNanos) {
            world.check(context.timer().hasStalledSince(deadlineNanos), "an answer comes within the timeout", this);
            world.reach(Milestone.LATE_BY_A_STALL);
        }
        onAnswer.accept(this);
    }

    boolean isAnswered() {
        return answeredNanos != Node.NEVER;
    }

    boolean isDone() {
        return isAnswered() && failure == null;
    }

    /** Makes the checks that must wait until no copy is left in the network. */
    void checkAtEnd() {
        List<Scripts.Run> runs = context.scripts().runsOf(id);
        world.check(isAnswered(), "every request gets an answer", this);
        if (failure == null) {
            world.check(resent || runs.size() <= 1, "a request that ran twice is reported as resent", this);
        } else {
            world.check(
                    failure.mayHaveRun() || runs.isEmpty(), "a request that ran is never reported as refused", this);
        }
        world.reachIf(runs.size() > 1, Milestone.RAN_TWICE);
        for (Scripts.Run run : runs) {
            world.reachIf(run.nanos() > answeredNanos, Milestone.RAN_AFTER_ITS_ANSWER);
            if (kind == Kind.AFTER_GRACE) {
                world.check(run.sinceGraceNanos() >= 0, "no after-grace call runs in a grace period", this);
                world.reachIf(run.sinceGraceNanos() < millis(200), Milestone.RAN_JUST_AFTER_GRACE);
            }
        }
    }

    @Override
    public String toString() {
        return "request " + id;
    }
}
