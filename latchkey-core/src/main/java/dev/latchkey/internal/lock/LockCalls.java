package dev.latchkey.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Lane;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.Scheduler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * The lock's calls to one Redis deployment, for either kind of {@link LockStore}.
 *
 * <p>Claims and releases of all names share calls on the main session. Renewals share calls on a session of their own,
 * so that nothing delays them.
 */
final class LockCalls {
    /** Keeps a call to about a millisecond of Redis's time. */
    static final int MAX_BATCH = 128;

    /** Bounds the heap during an outage. A release past this limit is left to the key's TTL. */
    private static final int MAX_RETRIED_RELEASES = 100_000;

    // Answers of force.lua.
    private static final long REMOVED = 1;
    private static final long WRITTEN_AGAIN = 2;

    final ScriptRunner runner;
    final Batcher<Lane> turns;

    private final Scheduler scheduler;
    private final Batcher<Lane> renewals;

    private final Semaphore releaseRetries = new Semaphore(MAX_RETRIED_RELEASES);

    /** The function starts a call, for a slot, that takes this store's claims and releases. */
    LockCalls(
            ScriptRunner runner,
            ScriptRunner renewalRunner,
            Scheduler scheduler,
            IntFunction<Call> newCall,
            Script renew) {
        this.runner = runner;
        this.scheduler = scheduler;
        this.turns = new Batcher<>(runner, lane -> newCall.apply(lane.slot()), MAX_BATCH);
        this.renewals = new Batcher<>(
                renewalRunner, lane -> new Call(renew, lane.slot()).withBackup().acknowledgedAsWritten(), MAX_BATCH);
    }

    void add(LockKeys keys, Batcher.Request request) {
        turns.add(laneOf(keys), request);
    }

    Lane laneOf(LockKeys keys) {
        return runner.laneOf(keys.slot(), keys.lock());
    }

    void flush(LockKeys keys) {
        turns.flush(laneOf(keys));
    }

    /** Returns a future that says whether the first try ended it. */
    CompletableFuture<Boolean> release(LockKeys keys, Release release) {
        long giveUpNanos = scheduler.nowNanos()
                + Math.max(release.terms().leaseNanos(), MILLISECONDS.toNanos(ClaimRequest.QUEUE_ENTRY_MILLIS));
        CompletableFuture<Boolean> firstTry = new CompletableFuture<>();
        add(keys, new ReleaseRequest(keys, release, done -> {
            firstTry.complete(done);
            retryUnless(done, keys, release, giveUpNanos);
        }));
        return firstTry;
    }

    private void retryUnless(boolean done, LockKeys keys, Release release, long giveUpNanos) {
        if (!done && scheduler.nowNanos() < giveUpNanos && releaseRetries.tryAcquire()) {
            add(keys, new ReleaseRequest(keys, release, doneNow -> {
                releaseRetries.release();
                retryUnless(doneNow, keys, release, giveUpNanos);
            }));
        }
    }

    void renew(LockKeys keys, String owner, Terms terms, Consumer<Renewal> ended) {
        renewals.add(laneOf(keys), new RenewRequest(keys, owner, terms, ended));
        renewals.flushSoon();
    }

    static Call inspect(Layout layout, LockKeys keys) {
        return new Call(layout.inspect, keys.slot()).withBackup().key(keys.lock());
    }

    static Optional<LockStore.Holder> readHolder(Reply reply) {
        return reply.hasNext()
                ? Optional.of(new LockStore.Holder(reply.nextText(), reply.nextText(), reply.nextLong()))
                : Optional.empty();
    }

    static Call force(Layout layout, LockKeys keys, LockStore.Holder holder) {
        return new Call(layout.force, keys.slot())
                .withBackup()
                .afterGrace()
                .key(keys.lock())
                .key(keys.queue())
                .key(keys.deadlines())
                .arg(holder.fingerprint())
                .arg(holder.expiryMillis());
    }

    /** After a lost reply, the first copy is the likeliest reason that the holder has gone. But it may not have gone. */
    static boolean readForced(Reply reply) {
        long result = reply.nextLong();
        if (result == WRITTEN_AGAIN && reply.resent()) {
            throw forceException(Failure.unavailable(
                            "A request went unanswered, and another program has since renewed the lock or taken it again.")
                    .afterUnansweredCopy(true));
        }
        return result == REMOVED || reply.resent();
    }

    static RuntimeException forceException(Failure failure) {
        return failure.toWriteException("The lock may have been removed, and another may hold it by now. Look at"
                + " its holder before you force it again.");
    }
}
