package dev.latchkey.lab.bench.lock;

import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.Locks;
import java.util.concurrent.TimeUnit;

/** A Latchkey client, which this closes. */
public final class LatchkeyLocks implements LockClient {
    private final Locks latchkey;

    public LatchkeyLocks(Locks latchkey) {
        this.latchkey = latchkey;
    }

    @Override
    public Mutex mutex(String name) {
        return Mutex.of(latchkey.lock(name));
    }

    @Override
    public Mutex fixedLeaseMutex(String name) {
        DistributedLock lock = latchkey.lock(name);
        return new Mutex(() -> lock.lock(LEASE.toSeconds(), TimeUnit.SECONDS), lock::unlock);
    }

    @Override
    public void close() {
        latchkey.close();
    }
}
