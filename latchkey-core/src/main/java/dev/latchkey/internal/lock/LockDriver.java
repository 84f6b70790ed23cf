package dev.latchkey.internal.lock;

import dev.latchkey.internal.lock.interop.ForeignHolderMemory;
import dev.latchkey.internal.lock.interop.ForeignHolderPolicy;
import dev.latchkey.internal.waiting.DriverTable;
import dev.latchkey.internal.waiting.WaitDriver;

/** Drives the {@link LockState} of one name, for as long as this client holds or awaits that lock. */
final class LockDriver extends WaitDriver<LockKeys> {
    private final DriverTable<LockDriver> table;
    private final ForeignHolderMemory memory;
    private final ForeignHolderPolicy pacing;
    private final LockState state;

    LockDriver(String name, LockKeys keys, LockStore store, DriverTable<LockDriver> table, ForeignHolderMemory memory) {
        super(name, keys, store, table.context());
        this.table = table;
        this.memory = memory;
        this.pacing = memory.recall(name);
        this.state = new LockState(context().settings(), context().owners(), pacing, this);
    }

    /** Ends this owner's lease as a loss, and returns whether it had one here. */
    boolean forced(String owner) {
        return stepAndGet(now -> state.forced(owner, now));
    }

    @Override
    protected LockState state() {
        return state;
    }

    @Override
    protected String kind() {
        return "Lock";
    }

    @Override
    protected void retire(long now) {
        memory.remember(name(), pacing, now);
        table.remove(this);
    }
}
