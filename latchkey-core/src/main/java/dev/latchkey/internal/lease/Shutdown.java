package dev.latchkey.internal.lease;

/** How far a client has come in closing. Safe for many threads. */
public final class Shutdown {
    private volatile boolean begun;
    private volatile boolean stoppedWaiting;

    /** From now on acquisitions are refused, while open leases stay renewed. */
    public void begin() {
        begun = true;
    }

    /** Returns whether {@link #begin} has been called. */
    public boolean hasBegun() {
        return begun;
    }

    /** From now on the leases that are left end without freeing their keys. */
    public void stopWaiting() {
        stoppedWaiting = true;
    }

    boolean hasStoppedWaiting() {
        return stoppedWaiting;
    }
}
