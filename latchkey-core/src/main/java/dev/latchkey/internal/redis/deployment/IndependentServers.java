package dev.latchkey.internal.redis.deployment;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Routes;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.ReconnectingConnection;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.Endpoints;
import dev.latchkey.internal.threads.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

/** One client's connections to the servers of a quorum, which must not depend on each other. */
@SuppressWarnings("FutureReturnValueIgnored") // A poll that fails is repeated.
public final class IndependentServers implements AutoCloseable {
    /** How long connecting waits for the other servers once a majority has answered, to hear if one refuses. */
    private static final Duration MINORITY_WAIT = Duration.ofSeconds(1);

    private static final long EVICTION_POLL_NANOS = SECONDS.toNanos(1);
    private static final Command INFO_MEMORY = Command.of(Command.Name.INFO, "memory");

    private final Endpoints endpoints;
    private final List<Server> servers;
    private final Scheduler scheduler;
    private final QuorumExaminer examiner;
    private final List<ScriptRunner> runners = new CopyOnWriteArrayList<>();

    /** Opens nothing yet. The restart guard is how long a server that may have lost data must have been up. */
    public IndependentServers(
            Endpoints endpoints, Scheduler scheduler, Optional<Duration> restartGuard, boolean allowEviction) {
        this.endpoints = endpoints;
        this.servers = endpoints.seeds();
        this.scheduler = scheduler;
        this.examiner = new QuorumExaminer(servers, scheduler, restartGuard, allowEviction);
    }

    /** Returns one runner for each server, in the order of the URLs. Their connections open in the background. */
    public List<ScriptRunner> newRunners(Duration timeout) {
        List<ScriptRunner> opened = IntStream.range(0, servers.size())
                .mapToObj(i -> new ScriptRunner(new Routes(
                        (server, dialTimeout) -> examiner.open(i, dialTimeout),
                        () -> examiner.topologyOf(i),
                        scheduler,
                        timeout)))
                .toList();
        runners.addAll(opened);
        opened.forEach(runner -> runner.routes().followPrimaries());
        followEvictionPolicy(opened);
        return opened;
    }

    private void followEvictionPolicy(List<ScriptRunner> followed) {
        scheduler.after(EVICTION_POLL_NANOS, () -> followEvictionPolicy(followed));
        IntStream.range(0, servers.size())
                .mapToObj(i -> followed.get(i).routes().connectionTo(servers.get(i)))
                .flatMap(connection -> connection.ifOpen().stream())
                .filter(open -> !open.incarnation().id().isEmpty())
                .forEach(open -> open.connection().sendForText(INFO_MEMORY).thenAccept(text -> {
                    var unused =
                            open.incarnation().update(open.incarnation().info().updatedBy(text));
                }));
    }

    /** Waits for the first runners to connect. Throws if a server refuses or is unfit, or no majority answers. */
    public void awaitMajority() {
        List<Failure> failures = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Boolean>> dials = new ArrayList<>();
        CompletableFuture<Boolean> settled = new CompletableFuture<>();
        for (ScriptRunner runner : runners.subList(0, servers.size())) {
            Server server = runner.routes().router().primaryOf(0);
            dials.add(runner.routes().connectionTo(server).get().handle((connection, error) -> {
                if (error != null) {
                    failures.add(ErrorTranslator.ofDial(server.name(), error));
                }
                return error == null;
            }));
        }
        dials.forEach(dial -> dial.thenRun(() -> {
            if (dials.stream().allMatch(CompletableFuture::isDone)) {
                settled.complete(true);
            } else if (isMajority(dials)) {
                settled.completeOnTimeout(true, MINORITY_WAIT.toNanos(), NANOSECONDS);
            }
        }));
        settled.join();
        for (Failure failure : failures) {
            if (failure.kind() == Failure.Kind.REJECTED) {
                throw failure.toException();
            }
        }
        if (!isMajority(dials)) {
            throw Failure.unavailable(failures.size() + " of the quorum's " + servers.size()
                            + " servers are out of reach, which leaves no majority. "
                            + failures.get(0).message())
                    .toException();
        }
    }

    private boolean isMajority(List<CompletableFuture<Boolean>> dials) {
        return dials.stream().filter(dial -> dial.getNow(false)).count() > servers.size() / 2;
    }

    /** Returns from when on this server cannot have forgotten a grant that is still valid. */
    public long trustedFromNanos(int server) {
        return examiner.trustedFromNanos(server);
    }

    @Override
    public void close() {
        ReconnectingConnection.awaitClosed(
                runners.stream().map(ScriptRunner::close).toList());
        endpoints.close();
    }
}
