package dev.latchkey.internal.lock;

import static java.util.Collections.frequency;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.IndependentServers;
import dev.latchkey.internal.redis.Receiver;
import dev.latchkey.internal.redis.Reply;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.threads.Scheduler;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Keeps each lock on a majority of independent servers. Every call goes to all, and none waits for a minority. */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks feed a poll, whose result is used.
final class QuorumStore implements LockStore {
    /** How long a closing client waits for the other servers, once a majority has its releases. */
    private static final long STRAGGLERS_MILLIS = 500;

    final IndependentServers servers;
    final Scheduler scheduler;
    final List<LockCalls> members;
    final int majority;
    final OpenTakes takes = new OpenTakes();

    private final LockSettings settings;

    QuorumStore(IndependentServers servers, LockSettings settings, Scheduler scheduler) {
        this.servers = servers;
        this.settings = settings;
        this.scheduler = scheduler;
        List<ScriptRunner> main = servers.newRunners(settings.timeout());
        List<ScriptRunner> renewal = servers.newRunners(settings.renewalTimeout());
        this.members = IntStream.range(0, main.size())
                .mapToObj(i -> new LockCalls(
                        main.get(i),
                        renewal.get(i),
                        scheduler,
                        slot -> new Call(settings.layout().votes, slot).withBackup(),
                        settings.layout().renew))
                .toList();
        this.majority = members.size() / 2 + 1;
    }

    @Override
    public void claim(
            LockKeys keys, Claim claim, BiConsumer<Claim.Answer, Boolean> answered, Consumer<Failure> failed) {
        new Election(this, keys, claim, answered, failed).start();
    }

    @Override
    public CompletableFuture<?> release(LockKeys keys, Release release) {
        Release last = takes.noteRelease(release);
        Poll<Boolean> poll = new Poll<>(members.size(), done -> frequency(done, true) >= majority);
        members.forEach(member -> member.release(keys, last).thenAccept(poll::add));
        return poll.result;
    }

    @Override
    public void flush(LockKeys keys) {
        members.forEach(member -> member.flush(keys));
    }

    @Override
    public void renew(LockKeys keys, String owner, Terms terms, Consumer<Renewal> ended) {
        new Extension(this, keys, owner, terms).start(ended);
    }

    /** No server of a quorum has a grace period. The restart guard keeps it from voting instead. */
    @Override
    public void reclaim(ReclaimRequest request) {}

    @Override
    public Optional<Failure> obstacle() {
        Optional<Failure> outage = members.stream()
                .flatMap(member -> member.runner.obstacle().stream())
                .findFirst();
        long nowNanos = scheduler.nowNanos();
        return IntStream.range(0, members.size())
                .mapToObj(server -> servers.trustedFromNanos(server) - nowNanos)
                .filter(nanosLeft -> nanosLeft > 0)
                .min(Comparator.naturalOrder())
                .map(nanosLeft -> Failure.unavailable(
                        outage.orElse(LockState.OVERDUE).message() + " " + Ballot.explainGuard(nanosLeft)))
                .or(() -> outage);
    }

    /** A lock counts as held unless a majority has it free. Its holder is the one that most servers name. */
    @Override
    public Optional<Holder> holder(LockKeys keys) {
        List<Optional<Holder>> seen = askAll(
                LockCalls.inspect(settings.layout(), keys),
                reply -> LockCalls.readHolder(reply).map(Holder::withAnyExpiry),
                answers -> answers.stream().anyMatch(answer -> frequency(answers, answer) >= majority),
                Failure::toException);
        if (frequency(seen, Optional.empty()) >= majority) {
            return Optional.empty();
        }
        return seen.stream()
                .flatMap(Optional::stream)
                .max(Comparator.comparingInt(holder -> frequency(seen, Optional.of(holder))));
    }

    @Override
    public boolean force(LockKeys keys, Holder holder) {
        return askAll(
                        LockCalls.force(settings.layout(), keys, holder),
                        LockCalls::readForced,
                        answers -> answers.size() >= majority && answers.contains(true),
                        failure -> LockCalls.forceException(failure.afterUnansweredCopy(true)))
                .contains(true);
    }

    /** Returns the answers of a majority or more, or throws. */
    private <T> List<T> askAll(
            Call call, Function<Reply, T> read, Predicate<List<T>> enough, Function<Failure, RuntimeException> thrown) {
        AtomicReference<Failure> lastFailure = new AtomicReference<>();
        Poll<Optional<T>> poll = new Poll<>(members.size(), answers -> enough.test(present(answers)));
        Receiver receiver = Receiver.of(reply -> poll.add(Optional.of(read.apply(reply))), failure -> {
            lastFailure.set(failure);
            poll.add(Optional.empty());
        });
        members.forEach(member -> member.runner.run(call, receiver));
        List<T> answers = present(poll.result.join());
        if (answers.size() < majority) {
            throw thrown.apply(Objects.requireNonNull(lastFailure.get()));
        }
        return answers;
    }

    private static <T> List<T> present(List<Optional<T>> answers) {
        return answers.stream().flatMap(Optional::stream).toList();
    }

    @Override
    public void awaitReleases() {
        Poll<Boolean> all = new Poll<>(members.size(), idle -> false);
        Poll<Boolean> most = new Poll<>(members.size(), idle -> idle.size() >= majority);
        for (LockCalls member : members) {
            CompletableFuture<Boolean> idle = member.turns.idle();
            idle.thenAccept(most::add);
            if (member.runner.obstacle().isPresent()) {
                all.add(false);
            } else {
                idle.thenAccept(all::add);
            }
        }
        most.result
                .thenCompose(idle -> all.result.completeOnTimeout(idle, STRAGGLERS_MILLIS, MILLISECONDS))
                .completeOnTimeout(List.of(), settings.timeout().toMillis(), MILLISECONDS)
                .join();
    }
}
