package dev.latchkey.internal.lock;

import dev.latchkey.internal.lease.DetachedOwnerIds;
import dev.latchkey.internal.lease.OwnerIds;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.Call;
import dev.latchkey.internal.redis.Script;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * A script that reads or writes a lock's key, in one version for each {@link KeyLayout}. It defines the constants that the
 * shared Lua files need.
 */
public final class LockScript {
    /** How long a place in Redis's queue lasts without a claim. */
    static final long QUEUE_ENTRY_MILLIS = 2_500;

    /** A counter that is further ahead of the server's clock gives each claim only one token. See {@code tokens.lua}. */
    public static final long MAX_LEAD_MICROS = 1_000;

    private final Map<KeyLayout, Script> byLayout = new EnumMap<>(KeyLayout.class);

    private LockScript(Class<?> neighbour, String path, UnaryOperator<Script> ownConstants) {
        for (KeyLayout layout : KeyLayout.values()) {
            Script script = Script.beside(neighbour, path, layout.includes())
                    .with("OWNER_START", OwnerIds.LUA_PATTERN)
                    .with("SHARED", OwnerIds.SHARED)
                    .with("MINIMUM_HOLD_TAG", OwnerIds.MINIMUM_HOLD_TAG)
                    .with("READER_TAG", OwnerIds.READER_TAG)
                    .with("PERMIT_TAG", OwnerIds.PERMIT_LUA_PATTERN)
                    .with("DETACHED_TAG", DetachedOwnerIds.HOLDER_LUA_PATTERN)
                    .with("WAKE_CHANNEL", LockKeys.WAKE_CHANNEL)
                    .with("QUEUE_ENTRY_MILLIS", QUEUE_ENTRY_MILLIS)
                    .with("MAX_LEAD_MICROS", MAX_LEAD_MICROS);
            byLayout.put(layout, ownConstants.apply(script));
        }
    }

    /** Loads the script at this path from the package of the given class. */
    public static LockScript beside(Class<?> neighbour, String path) {
        return beside(neighbour, path, script -> script);
    }

    /** As {@link #beside(Class, String)}, with a function that defines further constants. */
    static LockScript beside(Class<?> neighbour, String path, UnaryOperator<Script> ownConstants) {
        return new LockScript(neighbour, path, ownConstants);
    }

    /** Starts a call. Every such script includes {@code backup.lua}, so the call has that file's arguments. */
    public Call newCall(KeyLayout layout, int slot) {
        return new Call(Objects.requireNonNull(byLayout.get(layout)), slot).withBackup();
    }
}
