package dev.latchkey.internal.lock;

import dev.latchkey.internal.redis.Script;
import java.util.Map;

/** What a lock's key holds. The scripts are the same, and include one or another file to read and write the key. */
@SuppressWarnings("ImmutableEnumChecker") // A script never changes.
public enum Layout {
    /** A string with the owner id, as {@code SET NX} recipes write. */
    STRING("key-string.lua", "lock:"),
    /** A hash, as Redisson's {@code getLock} writes. */
    REDISSON("key-redisson.lua", "");

    final String usualPrefix;
    final Script turns;
    final Script votes;
    final Script renew;
    final Script reclaim;
    final Script inspect;
    final Script describe;
    final Script force;

    Layout(String keyFile, String usualPrefix) {
        Map<String, String> includes = Map.of("key.lua", keyFile);
        this.usualPrefix = usualPrefix;
        this.turns = Script.beside(Layout.class, "turns.lua", includes);
        this.votes = Script.beside(Layout.class, "votes.lua", includes);
        this.renew = Script.beside(Layout.class, "renew.lua", includes);
        this.reclaim = Script.beside(Layout.class, "reclaim.lua", includes);
        this.inspect = Script.beside(Layout.class, "inspect.lua", includes);
        this.describe = Script.beside(Layout.class, "describe.lua", includes);
        this.force = Script.beside(Layout.class, "force.lua", includes);
    }
}
