package dev.latchkey.internal.lock;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Lane;
import dev.latchkey.internal.redis.Redis;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.Subscriber;
import dev.latchkey.internal.threads.Scheduler;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Keeps each lock, and its queue of clients, on the primary of its slot. */
final class PrimaryStore implements LockStore {
    private final Layout layout;
    private final String registryKey;
    private final LockCalls calls;
    private final Batcher<Lane> reclaims;
    private final Subscriber subscriber;

    PrimaryStore(Redis redis, LockSettings settings, Scheduler scheduler, String clientId, Consumer<String> wakeKey) {
        this.layout = settings.layout();
        this.registryKey = settings.registryKey();
        ScriptRunner renewals = redis.newRunner(settings.renewalTimeout());
        this.calls = new LockCalls(
                redis.main(),
                renewals,
                scheduler,
                slot -> new Call(layout.turns, slot).withBackup().arg(registryKey),
                layout.renew);
        this.reclaims =
                new Batcher<>(renewals, lane -> ReclaimRequest.newCall(layout, lane.slot()), LockCalls.MAX_BATCH);
        this.subscriber = redis.subscribe(LockKeys.wakeChannel(clientId), wakeKey);
    }

    @Override
    public void claim(
            LockKeys keys, Claim claim, BiConsumer<Claim.Answer, Boolean> answered, Consumer<Failure> failed) {
        calls.add(keys, new ClaimRequest(keys, claim, subscriber, answered, failed));
    }

    @Override
    public CompletableFuture<?> release(LockKeys keys, Release release) {
        return calls.release(keys, release);
    }

    @Override
    public void flush(LockKeys keys) {
        calls.flush(keys);
    }

    @Override
    public void renew(LockKeys keys, String owner, Terms terms, Consumer<Renewal> ended) {
        calls.renew(keys, owner, terms, ended);
    }

    @Override
    public void reclaim(ReclaimRequest request) {
        reclaims.add(calls.laneOf(request.keys()), request);
        reclaims.flushSoon();
    }

    @Override
    public Optional<Failure> obstacle() {
        return calls.runner.obstacle();
    }

    @Override
    public Optional<Holder> holder(LockKeys keys) {
        return LockCalls.readHolder(calls.runner.await(LockCalls.inspect(layout, keys)));
    }

    @Override
    public boolean force(LockKeys keys, Holder holder) {
        return LockCalls.readForced(
                calls.runner.await(LockCalls.force(layout, keys, holder).arg(registryKey), LockCalls::forceException));
    }

    @Override
    public void awaitReleases() {
        calls.turns.awaitIdle();
    }
}
