package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandArgs;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One run of a script, with its keys and arguments. One thread fills it, and it does not change once sent. */
public final class Call {
    final int slot;

    private final Script script;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();
    private boolean needsReplicas;
    private boolean alwaysWrites;
    private boolean waitsForGrace;
    private boolean refusesEviction;
    private boolean takesBackup;
    private @Nullable LateArguments postscript;

    /** Starts a call with no keys and no arguments. All its keys must be in this slot, if Redis is a cluster. */
    public Call(Script script, int slot) {
        this.script = script;
        this.slot = slot;
    }

    /** Appends to {@code KEYS}. */
    public Call key(byte[] key) {
        keys.add(key);
        return this;
    }

    /** Appends to {@code ARGV}. */
    public Call arg(byte[] bytes) {
        arguments.add(bytes);
        return this;
    }

    /** Appends to {@code ARGV}. */
    public Call arg(String text) {
        return arg(text.getBytes(UTF_8));
    }

    /** Appends to {@code ARGV}. */
    public Call arg(long number) {
        return arg(Long.toString(number));
    }

    /** Appends {@code 1} or {@code 0} to {@code ARGV}. */
    public Call arg(boolean flag) {
        return arg(flag ? "1" : "0");
    }

    /** Holds the call back while its server is in its {@link GracePeriod}. */
    public Call afterGrace() {
        waitsForGrace = true;
        return this;
    }

    /** Has the call refused, unsent, if its server may evict any key and the client does not allow that. */
    public Call unlessEvicting() {
        refusesEviction = true;
        return this;
    }

    /**
     * Ends {@code ARGV} with whether the server evicts keys that have a TTL, and if so ends {@code KEYS} with the hash in
     * which held locks are backed up. See {@code lock/backup.lua}.
     */
    public Call withBackup() {
        takesBackup = true;
        return this;
    }

    /** Adds arguments to each copy as it leaves. They come after the others, and before that of {@link #withBackup}. */
    public Call lateArguments(LateArguments last) {
        postscript = last;
        return this;
    }

    /** Makes the reply wait for the replicas, as far as the server's {@link ReplicaPolicy} asks. */
    public Call acknowledged() {
        needsReplicas = true;
        return this;
    }

    /**
     * As {@link #acknowledged}, for a script that writes whenever its answer matters and removes no key. On a cluster
     * it needs no guard, so it can run while its slot migrates.
     */
    public Call acknowledgedAsWritten() {
        alwaysWrites = true;
        return acknowledged();
    }

    /** Returns whether this batches requests of one key each, which a migrating slot would serve one by one. */
    boolean isDivisible() {
        return alwaysWrites && keys.size() > 1;
    }

    boolean needsReplicas() {
        return needsReplicas;
    }

    boolean waitsForGrace() {
        return waitsForGrace;
    }

    boolean refusesEviction() {
        return refusesEviction;
    }

    LateArguments.Written writePostscript(Incarnation server, long nowNanos) {
        return postscript == null ? LateArguments.Written.NOTHING : postscript.write(server, nowNanos);
    }

    /** Returns the arguments of {@code EVAL}, or else of {@code EVALSHA}. See {@code envelope.lua} for the guard. */
    CommandArgs<byte[], byte[]> encode(
            boolean withSource, ScriptRunner runner, Incarnation server, boolean awaitsReplicas, List<String> last) {
        boolean backup = takesBackup && server.evictsLeases();
        int keyCount = keys.size() + (backup ? 1 : 0);
        Guard guard = guard(runner, awaitsReplicas, keyCount);
        CommandArgs<byte[], byte[]> encoded = new CommandArgs<>(ByteArrayCodec.INSTANCE)
                .add(withSource ? script.source() : script.digest())
                .add(keyCount + guard.keys);
        keys.forEach(encoded::add);
        if (backup) {
            encoded.add(ServerKeys.backup(runner.topology.sharding().checksSlots() ? slot : 0));
        }
        if (guard == Guard.MARK) {
            encoded.add(ServerKeys.witness(slot));
        }
        if (guard != Guard.NONE) {
            encoded.add(ServerKeys.absent(slot));
        }
        arguments.forEach(encoded::add);
        last.forEach(encoded::add);
        if (takesBackup) {
            encoded.add(backup ? 1 : 0);
        }
        return encoded.add(guard.name());
    }

    private Guard guard(ScriptRunner runner, boolean awaitsReplicas, int keyCount) {
        if (awaitsReplicas && !alwaysWrites) {
            return Guard.MARK;
        } else if (!runner.topology.isCluster()) {
            return Guard.PROBE; // A cluster's replicas redirect every call.
        }
        return (alwaysWrites && keyCount == keys.size()) || keyCount < 2 ? Guard.NONE : Guard.WHOLE;
    }

    private enum Guard {
        NONE(0),
        WHOLE(1),
        PROBE(1),
        MARK(2);

        final int keys;

        Guard(int keys) {
            this.keys = keys;
        }
    }
}
