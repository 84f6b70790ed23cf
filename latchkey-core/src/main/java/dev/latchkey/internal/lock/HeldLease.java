package dev.latchkey.internal.lock;

import dev.latchkey.lock.Lease;
import java.util.Objects;

/** A caller's view of a {@link Hold}. */
record HeldLease(LockDriver driver, Hold hold) implements Lease {
    @Override
    public long token() {
        return hold.token;
    }

    @Override
    public boolean isValid() {
        return driver.isValid(hold);
    }

    @Override
    public void onLost(Runnable callback) {
        driver.onLost(hold, Objects.requireNonNull(callback, "The callback is null."));
    }

    @Override
    public void close() {
        LockDriver.Closing closing = driver.startClosing(hold);
        closing.awaitRelease();
        closing.throwIfLost();
    }

    @Override
    public String toString() {
        return "Lease on '" + driver.name + "' with token " + hold.token;
    }
}
