package dev.latchkey.internal.lock;

import dev.latchkey.internal.redis.Batcher;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Lane;
import dev.latchkey.internal.redis.Redis;
import dev.latchkey.internal.redis.Session;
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
        Session renewals = redis.newSession(settings.renewalTimeout());
        this.calls = new LockCalls(
                redis.main(),
                renewals,
                scheduler,
                slot -> new Call(layout.turns, slot).withBackup().arg(registryKey),
                layout.renew);
        this.reclaims =
                new Batcher<>(renewals, lane -> ReclaimRequest.newCall(layout, lane.slot()), LockCalls.MAX_BATCH);
        this.subscriber = redis.subscribe(Keys.wakeChannel(clientId), wakeKey);
    }

    @Override
    public void claim(
            Keys.OfLock keys, Claim claim, BiConsumer<Claim.Answer, Boolean> answered, Consumer<Failure> failed) {
        calls.add(keys, new ClaimRequest(keys, claim, subscriber, answered, failed));
    }

    @Override
    public CompletableFuture<?> release(Keys.OfLock keys, Release release) {
        return calls.release(keys, release);
    }

    @Override
    public void flush(Keys.OfLock keys) {
        calls.flush(keys);
    }

    @Override
    public void renew(Keys.OfLock keys, String owner, Terms terms, Consumer<Renewal> ended) {
        calls.renew(keys, owner, terms, ended);
    }

    @Override
    public void reclaim(ReclaimRequest request) {
        reclaims.add(calls.laneOf(request.keys()), request);
        reclaims.flushSoon();
    }

    @Override
    public Optional<Failure> obstacle() {
        return calls.session.obstacle();
    }

    @Override
    public Optional<Holder> holder(Keys.OfLock keys) {
        return LockCalls.readHolder(calls.session.await(LockCalls.inspect(layout, keys)));
    }

    @Override
    public boolean force(Keys.OfLock keys, Holder holder) {
        return LockCalls.readForced(
                calls.session.await(LockCalls.force(layout, keys, holder).arg(registryKey), LockCalls::forceException));
    }

    @Override
    public void awaitReleases() {
        calls.turns.awaitIdle();
    }
}
