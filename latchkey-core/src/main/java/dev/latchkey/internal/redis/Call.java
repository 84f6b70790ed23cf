package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandArgs;
import java.util.ArrayList;
import java.util.List;

/** One run of a script, with its keys and arguments. One thread fills it, and it does not change once sent. */
public final class Call {
    final int slot;

    private final Script script;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();
    private boolean needsReplicas;
    private boolean alwaysWrites;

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

    /** Makes the reply wait for the replicas, if the client has been given a number of them. */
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

    boolean waitsFor(int replicas) {
        return needsReplicas && replicas > 0;
    }

    /** Returns the arguments of {@code EVAL}, or else of {@code EVALSHA}. See {@code envelope.lua} for the guard. */
    CommandArgs<byte[], byte[]> encode(boolean withSource, Session session) {
        Guard guard = guard(session);
        CommandArgs<byte[], byte[]> encoded = new CommandArgs<>(ByteArrayCodec.INSTANCE)
                .add(withSource ? script.source : script.digest)
                .add(keys.size() + guard.keys);
        keys.forEach(encoded::add);
        if (guard == Guard.MARK) {
            encoded.add(Keys.witness(slot));
        }
        if (guard != Guard.NONE) {
            encoded.add(Keys.absent(slot));
        }
        arguments.forEach(encoded::add);
        return encoded.add(guard.name());
    }

    private Guard guard(Session session) {
        if (waitsFor(session.replicas) && !alwaysWrites) {
            return Guard.MARK;
        } else if (!session.topology.isSharded()) {
            return Guard.PROBE; // A cluster's replicas redirect every call.
        }
        return alwaysWrites || keys.size() < 2 ? Guard.NONE : Guard.WHOLE;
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
