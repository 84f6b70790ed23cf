package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.latchkey.LatchkeyException;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * One walk over the keys behind one address, for one thread.
 *
 * <p>It sends {@code SCAN} as a plain command. Behind a proxy that shards, a script would see one shard's keys, while the
 * command sees them all or is refused. A cursor means nothing to another server, so the walk keeps to one connection
 * and fails with it.
 */
public final class KeyScan {
    private static final Script PING = Script.beside(KeyScan.class, "ping.lua");
    private static final int KEYS_PER_STEP = 500;

    private final Session session;
    private final Server server;
    private final CompletableFuture<Wire> wire;
    private final ScanArgs match;
    private ScanCursor cursor = ScanCursor.INITIAL;

    /** Starts on the keys with this prefix. It first waits for the slot's primary as any call does, or throws. */
    public KeyScan(Session session, int slot, String prefix) {
        var unused = session.await(new Call(PING, slot).key(Keys.witness(slot)));
        this.session = session;
        this.server = session.topology.primaryOf(slot);
        this.wire = session.routeTo(server).link.connection();
        String pattern = prefix.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*";
        this.match = new ScanArgs().match(pattern.getBytes(UTF_8)).limit(KEYS_PER_STEP);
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
                    .orTimeout(session.timeout().toNanos(), NANOSECONDS)
                    .join();
            cursor = step;
            return step.getKeys().stream().map(key -> new String(key, UTF_8)).toList();
        } catch (CompletionException e) {
            throw explain(e);
        }
    }

    private RuntimeException explain(Throwable error) {
        String errorReply = Diagnosis.errorReply(error);
        if (errorReply == null || Diagnosis.isPassing(errorReply)) {
            return Failure.unavailable(server + " stopped answering SCAN, so the list would be incomplete. Try again.")
                    .toException();
        }
        String cure = Diagnosis.isDenied(error)
                ? "Give the ACL user +scan"
                : "If it is a proxy without SCAN, connect to each server behind it";
        return new LatchkeyException(
                server + " refused SCAN (" + errorReply.strip() + "), so its locks cannot be listed. " + cure
                        + ", or look at one lock by its name.");
    }
}
