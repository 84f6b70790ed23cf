package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.LatchkeyException;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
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
    private final CompletableFuture<Wire> wire;
    private final ScanArgs match;
    private ScanCursor cursor = ScanCursor.INITIAL;

    private KeyScan(ScriptRunner runner, int slot, String pattern) {
        this.runner = runner;
        this.server = runner.topology.primaryOf(slot);
        this.wire = runner.routeTo(server).link.connection();
        this.match = new ScanArgs().match(pattern.getBytes(UTF_8)).limit(KEYS_PER_STEP);
    }

    /** Starts on the keys with this prefix. It first waits for the slot's primary as any call does, or throws. */
    public static KeyScan start(ScriptRunner runner, int slot, String prefix) {
        var unused = runner.await(new Call(PING, slot).key(ServerKeys.witness(slot)));
        KeyScan scan = new KeyScan(runner, slot, prefix.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*");
        if (runner.isSharded() && !runner.topology.isCluster() && !scan.reachesOneServer()) {
            requireAllServers(runner, slot);
        }
        return scan;
    }

    /** Returns whether one server names itself for every landmark's slot. That spares the writes and a second walk. */
    private boolean reachesOneServer() {
        return wire.thenCompose(open -> {
                    Probe probe = new Probe(open.connection());
                    return Probe.spreadSlots()
                            .mapToObj(probe::serverOf)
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
        for (int each : Probe.spreadSlots().toArray()) {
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
        return !cursor.isFinished();
    }

    /** Takes a step within the session's timeout. It may find no key, or one that an earlier step found. */
    public List<String> next() {
        ScanCursor from = cursor;
        try {
            KeyScanCursor<byte[]> step = wire.thenCompose(
                            open -> open.connection().async().scan(from, match))
                    .orTimeout(runner.timeout().toNanos(), NANOSECONDS)
                    .join();
            cursor = step;
            return step.getKeys().stream().map(key -> new String(key, UTF_8)).toList();
        } catch (CompletionException e) {
            throw explain(e);
        }
    }

    private RuntimeException explain(Throwable error) {
        ErrorReply reply = ErrorTranslator.errorReply(error);
        if (reply == null || reply.isPassing()) {
            return Failure.unavailable(server + " stopped answering SCAN, so the list would be incomplete. Try again.")
                    .toException();
        }
        return cannotList(
                "refused SCAN (" + reply.text() + ")",
                ErrorTranslator.isDenied(error)
                        ? "Give the ACL user +scan"
                        : "If it is a proxy, connect to each server behind it");
    }

    private LatchkeyException cannotList(String cause, String cure) {
        return new LatchkeyException(server + " " + cause + ", so its locks cannot be listed. " + cure
                + ", or look at one lock by its name.");
    }
}
