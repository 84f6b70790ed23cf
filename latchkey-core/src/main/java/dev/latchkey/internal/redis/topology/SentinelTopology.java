package dev.latchkey.internal.redis.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Sharding;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
public final class SentinelTopology implements Topology {
    private static final long POLL_NANOS = MILLISECONDS.toNanos(200);
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final Endpoints.SentinelGroup group;
    private final Scheduler scheduler;
    private final List<Sentinel> sentinels;
    private final SentinelVotes votes;
    private final Map<Sentinel, View> views = new LinkedHashMap<>();

    private volatile @Nullable View current;
    private volatile Runnable onUpdate = () -> {};
    private volatile boolean closed;

    private record View(long epoch, Server primary) {}

    private record Sentinel(ReconnectingConnection<Connection> connection, AtomicBoolean beingAsked) {}

    /** Opens nothing yet. */
    public SentinelTopology(Endpoints.SentinelGroup group, Scheduler scheduler) {
        this.group = group;
        this.scheduler = scheduler;
        this.votes = new SentinelVotes(group.sentinels().size());
        this.sentinels = group.sentinels().stream()
                .map(server -> new Sentinel(
                        ReconnectingConnection.pinging(server::dial, open -> open, scheduler, TIMEOUT, () -> {}),
                        new AtomicBoolean()))
                .toList();
    }

    /**
     * Asks for the first answers: a majority's, or whatever there is once the others have failed. The future says why no
     * primary is known, if none is. This topology may be used only if it is empty.
     */
    public CompletableFuture<Optional<Failure>> discover() {
        sentinels.forEach(sentinel -> sentinel.connection().start());
        List<CompletableFuture<View>> answers =
                sentinels.stream().map(this::ask).toList();
        CompletableFuture<Boolean> enough = new CompletableFuture<>();
        answers.forEach(answer -> answer.whenComplete((view, error) -> {
            if (hasMajority() || answers.stream().allMatch(CompletableFuture::isDone)) {
                enough.complete(true);
            }
        }));
        return scheduler
                .orTimeout(enough, ReconnectingConnection.FIRST_DIAL_TIMEOUT.plus(TIMEOUT))
                .handle((done, timedOut) -> current == null ? Optional.of(explain(answers)) : Optional.empty());
    }

    private Failure explain(List<CompletableFuture<View>> answers) {
        return Failure.mostTelling(answers.stream()
                .map(answer -> answer.handle((view, error) -> error).getNow(null))
                .map(error -> ErrorTranslator.ofDial(
                        "the Sentinels of '" + group.name() + "'",
                        Objects.requireNonNullElseGet(error, TimeoutException::new)))
                .toList());
    }

    private CompletableFuture<View> ask(Sentinel sentinel) {
        sentinel.beingAsked().set(true);
        return sentinel.connection()
                .get()
                .thenCompose(connection -> ask(sentinel, connection))
                .whenComplete((view, error) -> {
                    adopt(sentinel, view);
                    sentinel.beingAsked().set(false);
                });
    }

    private CompletableFuture<View> ask(Sentinel sentinel, Connection connection) {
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

    private CompletableFuture<List<List<String>>> listIf(boolean wanted, Connection connection, String question) {
        return !wanted
                ? CompletableFuture.completedFuture(List.of())
                : send(connection, question)
                        .exceptionally(denied -> List.of())
                        .thenApply(all ->
                                all.stream().map(one -> texts((List<?>) one)).toList());
    }

    private CompletableFuture<List<Object>> send(Connection connection, String question) {
        return connection.send(Command.of(Command.Name.SENTINEL, question, group.name()));
    }

    private static List<String> texts(List<?> values) {
        return values.stream()
                .map(value -> value instanceof byte[] text ? new String(text, UTF_8) : "")
                .toList();
    }

    private View read(List<String> state, List<String> address) {
        return new View(
                Long.parseLong(SentinelVotes.field(state, "config-epoch")),
                group.template().sibling(address.get(0), Integer.parseInt(address.get(1))));
    }

    private void adopt(Sentinel sentinel, @Nullable View view) {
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
    public int promotableReplicas(Server primary, boolean hasReplicated) {
        return votes.replicas();
    }

    @Override
    public long confirmedNanos(Server primary) {
        return primary.equals(primaryOf(0))
                ? votes.confirmedNanos(primary.host(), primary.port(), scheduler.nowNanos())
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
        ReconnectingConnection.awaitClosed(sentinels.stream()
                .map(sentinel -> sentinel.connection().close())
                .toList());
    }
}
