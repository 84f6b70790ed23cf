package dev.latchkey.internal.redis.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.ExaminedConnection;
import dev.latchkey.internal.redis.Failure;
import dev.latchkey.internal.redis.Keys;
import dev.latchkey.internal.redis.Script;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.ServerKeys;
import dev.latchkey.internal.redis.connection.Command;
import dev.latchkey.internal.redis.connection.Connection;
import dev.latchkey.internal.redis.connection.ErrorReply;
import dev.latchkey.internal.redis.connection.Server;
import dev.latchkey.internal.redis.topology.ProxyProbe;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * One walk over the keys behind one address, for one thread.
 *
 * <p>It sends {@code SCAN} as a plain command. Behind a proxy that shards, a script would see one shard's keys. The command
 * may see them all, be refused, or go to any one shard, so where there may be several servers it is tried out first. A
 * cursor means nothing to another server, so the walk keeps to one connection and fails with it.
 */
public final class KeyScan {
    private static final Script PING = Script.beside(KeyScan.class, "ping.lua");
    private static final Script LANDMARK = Script.beside(KeyScan.class, "landmark.lua");
    private static final int KEYS_PER_STEP = 500;

    private final ScriptRunner runner;
    private final Server server;
    private final CompletableFuture<Connection> connection;
    private final String pattern;
    private String cursor = "0";
    private boolean finished;

    private KeyScan(ScriptRunner runner, int slot, String pattern) {
        this.runner = runner;
        this.server = runner.routes().router().primaryOf(slot);
        this.connection = runner.routes().connectionTo(server).get().thenApply(ExaminedConnection::connection);
        this.pattern = pattern;
    }

    /** Starts on the keys with this prefix. It first waits for the slot's primary as any call does, or throws. */
    public static KeyScan start(ScriptRunner runner, int slot, String prefix) {
        var unused = runner.await(new Call(PING, slot).key(ServerKeys.witness(slot)));
        KeyScan scan = new KeyScan(runner, slot, prefix.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*");
        if (runner.isSharded() && !runner.routes().router().sharding().isCluster() && !scan.reachesOneServer()) {
            requireAllServers(runner, slot);
        }
        return scan;
    }

    /** Returns whether scripts for many slots all report one run id. If so, no landmarks are needed. */
    private boolean reachesOneServer() {
        return connection
                .thenCompose(open -> {
                    ProxyProbe probe = new ProxyProbe(open);
                    return ProxyProbe.spreadSlots()
                            .mapToObj(probe::runIdOf)
                            .reduce((a, b) -> a.thenCombine(b, (one, other) -> one.equals(other) ? one : ""))
                            .orElseThrow();
                })
                .orTimeout(runner.timeout().toNanos(), NANOSECONDS)
                .handle((runId, error) -> error == null && !runId.isEmpty())
                .join();
    }

    /** Spreads keys over whatever servers are behind the address, and throws unless a walk finds them all. */
    private static void requireAllServers(ScriptRunner runner, int slot) {
        List<Call> calls = new ArrayList<>();
        Set<String> unseen = new HashSet<>();
        for (int each : ProxyProbe.spreadSlots().toArray()) {
            calls.add(new Call(LANDMARK, each).key(ServerKeys.landmark(each)));
            unseen.add(new String(ServerKeys.landmark(each), UTF_8));
        }
        var unused = runner.awaitAll(calls);
        KeyScan scan = new KeyScan(runner, slot, Keys.NAMESPACE + "*:landmark");
        while (!unseen.isEmpty() && scan.hasNext()) {
            scan.next().forEach(unseen::remove);
        }
        if (!unseen.isEmpty()) {
            throw scan.cannotList(
                    "answers SCAN for only some of the servers behind it, or is evicting keys",
                    "Connect to each of them");
        }
    }

    /** Returns whether steps are left. */
    public boolean hasNext() {
        return !finished;
    }

    /** Takes a step within the runner's timeout. It may find no key, or one that an earlier step found. */
    public List<String> next() {
        Command scan = Command.of(Command.Name.SCAN, cursor, "MATCH", pattern, "COUNT", KEYS_PER_STEP);
        try {
            List<Object> step = connection
                    .thenCompose(open -> open.send(scan))
                    .orTimeout(runner.timeout().toNanos(), NANOSECONDS)
                    .join();
            cursor = new String((byte[]) step.get(0), UTF_8);
            finished = cursor.equals("0");
            return ((List<?>) step.get(1))
                    .stream().map(key -> new String((byte[]) key, UTF_8)).toList();
        } catch (CompletionException e) {
            throw explain(e);
        }
    }

    private RuntimeException explain(Throwable error) {
        ErrorReply reply = ErrorReply.of(error);
        if (reply == null || reply.isTransient()) {
            return Failure.unavailable(server + " stopped answering SCAN, so the list would be incomplete. Try again.")
                    .toException();
        }
        return cannotList(
                "refused SCAN (" + reply.text() + ")",
                ErrorReply.isDenied(error)
                        ? "Give the ACL user +scan"
                        : "If it is a proxy, connect to each server behind it");
    }

    private LatchkeyException cannotList(String cause, String cure) {
        return new LatchkeyException(server + " " + cause + ", so its locks cannot be listed. " + cure
                + ", or look at one lock by its name.");
    }
}
