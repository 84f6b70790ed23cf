package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.internal.threads.Scheduler;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The primary of a Sentinel group.
 *
 * <p>A replaced primary goes on taking writes until a Sentinel reaches it, so waiting for a connection to fail is not
 * enough. Every Sentinel in the URL is asked several times a second, and the answer with the highest configuration epoch
 * wins. A lower epoch than before counts only when a majority is answering: one Sentinel may be cut off and behind, but
 * all may have been set up afresh.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A question that fails is asked again.
final class SentinelTopology implements Topology {
    private static final long POLL_NANOS = MILLISECONDS.toNanos(200);
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final RedisURI group;
    private final Dialer dialer;
    private final Scheduler scheduler;
    private final List<Sentinel> sentinels;
    private final SentinelVotes votes;
    private final Map<Sentinel, View> views = new HashMap<>();

    private volatile @Nullable View current;
    private volatile Runnable onUpdate = () -> {};
    private volatile boolean closed;

    private record View(long epoch, Server primary) {}

    private record Sentinel(
            ReconnectingConnection<StatefulRedisConnection<byte[], byte[]>> link, AtomicBoolean beingAsked) {}

    SentinelTopology(RedisURI group, Dialer dialer, Scheduler scheduler) {
        this.group = group;
        this.dialer = dialer;
        this.scheduler = scheduler;
        this.votes = new SentinelVotes(group.getSentinels().size());
        this.sentinels = group.getSentinels().stream()
                .map(uri -> ReconnectingConnection.pinging(
                        timeout -> dial(uri, timeout), connection -> connection, scheduler, PATIENCE, () -> {}))
                .map(link -> new Sentinel(link, new AtomicBoolean()))
                .toList();
    }

    /** A URL has one password, which is the primary's. A Sentinel that wants one is offered the same. */
    private CompletableFuture<StatefulRedisConnection<byte[], byte[]>> dial(RedisURI sentinel, Duration timeout) {
        return dialer.dial(Server.of(sentinel), timeout).exceptionallyCompose(error -> {
            if (!ErrorTranslator.hasCode(error, "NOAUTH")) {
                return CompletableFuture.failedFuture(error);
            }
            return dialer.dial(
                    Server.of(
                            RedisURI.builder(sentinel).withAuthentication(group).build()),
                    timeout);
        });
    }

    /** Waits for the first answers: a majority's, or whatever there is once the others have failed. */
    void discover() {
        sentinels.forEach(sentinel -> sentinel.link().start());
        List<CompletableFuture<View>> answers =
                sentinels.stream().map(this::ask).toList();
        CompletableFuture<Boolean> enough = new CompletableFuture<>();
        answers.forEach(answer -> answer.whenComplete((view, error) -> {
            if (hasMajority() || answers.stream().allMatch(CompletableFuture::isDone)) {
                enough.complete(true);
            }
        }));
        enough.completeOnTimeout(false, Dialer.FIRST_TIMEOUT.plus(PATIENCE).toNanos(), NANOSECONDS)
                .join();
        if (current == null) {
            throw Failure.mostTelling(answers.stream()
                            .map(answer -> answer.handle((view, error) -> error).getNow(new TimeoutException()))
                            .map(error -> ErrorTranslator.ofDial(
                                    "the Sentinels of '" + group.getSentinelMasterId() + "'", error))
                            .toList())
                    .toException();
        }
    }

    private CompletableFuture<View> ask(Sentinel sentinel) {
        sentinel.beingAsked().set(true);
        return sentinel.link()
                .connection()
                .thenCompose(connection -> ask(sentinel, connection))
                .whenComplete((view, error) -> {
                    note(sentinel, view);
                    sentinel.beingAsked().set(false);
                });
    }

    private CompletableFuture<View> ask(Sentinel sentinel, StatefulRedisConnection<byte[], byte[]> connection) {
        long sentNanos = scheduler.nowNanos();
        // The epoch is asked first. An address that is newer than its epoch does no harm; the reverse would.
        CompletableFuture<List<String>> state = send(connection, "MASTER").thenApply(SentinelTopology::texts);
        CompletableFuture<List<Object>> address = send(connection, "GET-MASTER-ADDR-BY-NAME");
        CompletableFuture<List<List<String>>> peers = listIf(votes.needsPeers(), connection, "SENTINELS");
        state.thenAccept(primary -> listIf(SentinelVotes.isFailingOver(primary), connection, "REPLICAS")
                .thenAcceptBoth(
                        peers, (replicas, others) -> votes.count(sentinel, primary, replicas, others, sentNanos)));
        return state.thenCombine(address.thenApply(SentinelTopology::texts), this::read);
    }

    private CompletableFuture<List<List<String>>> listIf(
            boolean wanted, StatefulRedisConnection<byte[], byte[]> connection, String question) {
        return !wanted
                ? CompletableFuture.completedFuture(List.of())
                : send(connection, question)
                        .exceptionally(denied -> List.of())
                        .thenApply(all ->
                                all.stream().map(one -> texts((List<?>) one)).toList());
    }

    private CompletableFuture<List<Object>> send(StatefulRedisConnection<byte[], byte[]> connection, String question) {
        CommandArgs<byte[], byte[]> arguments = new CommandArgs<>(ByteArrayCodec.INSTANCE)
                .add(question)
                .add(group.getSentinelMasterId().getBytes(UTF_8));
        return connection
                .async()
                .dispatch(CommandType.SENTINEL, new ArrayOutput<>(ByteArrayCodec.INSTANCE), arguments)
                .toCompletableFuture();
    }

    private static List<String> texts(List<?> values) {
        return values.stream()
                .map(value -> value instanceof byte[] text ? new String(text, UTF_8) : "")
                .toList();
    }

    private View read(List<String> state, List<String> address) {
        return new View(
                Long.parseLong(SentinelVotes.field(state, "config-epoch")),
                Server.like(group, givenHost(), address.get(0), Integer.parseInt(address.get(1))));
    }

    private String givenHost() {
        return Objects.toString(group.getSentinels().get(0).getHost(), "");
    }

    private void note(Sentinel sentinel, @Nullable View view) {
        synchronized (this) {
            if (view == null) {
                views.remove(sentinel);
                return;
            }
            views.put(sentinel, view);
            View newest = views.values().stream()
                    .max(Comparator.comparingLong(View::epoch))
                    .orElseThrow();
            View before = current;
            if (newest.equals(before) || (before != null && newest.epoch() < before.epoch() && !hasMajority())) {
                return;
            }
            current = newest;
        }
        onUpdate.run();
    }

    private synchronized boolean hasMajority() {
        return views.size() > sentinels.size() / 2;
    }

    @Override
    public Server primaryOf(int slot) {
        return Objects.requireNonNull(current).primary();
    }

    @Override
    public Set<Server> primaries() {
        return Set.of(primaryOf(0));
    }

    /** Sentinels watch only servers that have no cluster support. */
    @Override
    public Sharding sharding() {
        return Sharding.NONE;
    }

    @Override
    public int successors(Server primary, boolean hasReplicated) {
        return votes.replicas();
    }

    @Override
    public long confirmedNanos(Server primary) {
        RedisURI uri = Objects.requireNonNull(primary.uri());
        return primary.equals(primaryOf(0))
                ? votes.confirmedNanos(uri.getHost(), uri.getPort(), scheduler.nowNanos())
                : Majority.NO_VOTE;
    }

    @Override
    public void watch(Runnable onUpdate) {
        this.onUpdate = onUpdate;
        poll();
    }

    private void poll() {
        if (!closed) {
            scheduler.after(POLL_NANOS, this::poll);
            sentinels.stream().filter(sentinel -> !sentinel.beingAsked().get()).forEach(this::ask);
        }
    }

    @Override
    public void close() {
        closed = true;
        ReconnectingConnection.awaitClosed(
                sentinels.stream().map(sentinel -> sentinel.link().shut()).toList());
    }
}
