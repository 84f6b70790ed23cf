package dev.latchkey.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.internal.redis.connection.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a script, with its keys and arguments. One thread fills it, and it does not change once sent. */
public final class Call {
    private final int slot;
    private final Script script;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();
    private List<Column> columns = List.of();
    private boolean needsReplicas;
    private boolean alwaysWrites;
    private boolean waitsForGrace;
    private boolean refusesEviction;
    private boolean takesBackup;
    private @Nullable LateArguments late;
    private OptionalLong earliestNanos = OptionalLong.empty();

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

    /** Starts {@code ARGV} with this many columns, for a batch whose requests each add a value to them. */
    public Call withColumns(int count) {
        columns = Stream.generate(Column::new).limit(count).toList();
        return this;
    }

    /** Returns one of those columns, counting from 0. */
    public Column column(int index) {
        return columns.get(index);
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
     * which held locks are backed up. See {@code backup.lua}.
     */
    public Call withBackup() {
        takesBackup = true;
        return this;
    }

    /** Adds arguments to each copy as it leaves. They come after the others, and before that of {@link #withBackup}. */
    public Call lateArguments(LateArguments late) {
        this.late = late;
        return this;
    }

    /** Notes when one of the call's requests was first sent, in this call or an earlier one. */
    public void firstSentAt(long nanos) {
        if (earliestNanos.isEmpty() || nanos - earliestNanos.getAsLong() < 0) {
            earliestNanos = OptionalLong.of(nanos);
        }
    }

    /** Returns the earliest of those times, if any was noted. */
    public OptionalLong firstSentNanos() {
        return earliestNanos;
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

    /** Returns whether the batcher can split this into calls of one key each, which a migrating slot still serves. */
    boolean isDivisible() {
        return alwaysWrites && keys.size() > 1;
    }

    int slot() {
        return slot;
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

    LateArguments.Written writeLateArguments(Incarnation server, long nowNanos) {
        return late == null ? LateArguments.Written.NOTHING : late.write(server, nowNanos);
    }

    /** Returns the {@code EVAL}, or else the {@code EVALSHA}, of one copy. {@code envelope.lua} explains the guard. */
    Command toCommand(
            boolean withSource, Sharding sharding, Incarnation server, boolean awaitsReplicas, List<String> last) {
        boolean backup = takesBackup && server.evictsLeases();
        int keyCount = keys.size() + (backup ? 1 : 0);
        Guard guard = guard(sharding, awaitsReplicas, keyCount);
        List<byte[]> all = new ArrayList<>(keyCount + guard.keys + columns.size() + arguments.size() + last.size() + 4);
        all.add(withSource ? script.source() : script.digest());
        all.add(Integer.toString(keyCount + guard.keys).getBytes(UTF_8));
        all.addAll(keys);
        if (backup) {
            all.add(ServerKeys.backup(sharding.checksSlots() ? slot : 0));
        }
        if (guard == Guard.MARK) {
            all.add(ServerKeys.witness(slot));
        }
        if (guard != Guard.NONE) {
            all.add(ServerKeys.absent(slot));
        }
        columns.forEach(column -> all.add(column.toBytes()));
        all.addAll(arguments);
        last.forEach(argument -> all.add(argument.getBytes(UTF_8)));
        if (takesBackup) {
            all.add((backup ? "1" : "0").getBytes(UTF_8));
        }
        all.add(guard.name().getBytes(UTF_8));
        return new Command(withSource ? Command.Name.EVAL : Command.Name.EVALSHA, all);
    }

    private Guard guard(Sharding sharding, boolean awaitsReplicas, int keyCount) {
        if (awaitsReplicas && !alwaysWrites) {
            return Guard.MARK;
        } else if (!sharding.isCluster()) {
            return Guard.PROBE; // A cluster needs no probe, since its replicas redirect every call.
        }
        return (alwaysWrites && keyCount == keys.size()) || keyCount < 2 ? Guard.NONE : Guard.WHOLE;
    }

    private enum Guard {
        /** Adds nothing. */
        NONE(0),
        /** Names a key that never exists, so that the script does not start while its slot migrates. */
        WHOLE(1),
        /** Ends with a write command that changes nothing, which a replica refuses. */
        PROBE(1),
        /** Ends with a real write, for {@code WAIT} to confirm. */
        MARK(2);

        final int keys;

        Guard(int keys) {
            this.keys = keys;
        }
    }
}
