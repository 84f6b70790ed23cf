package dev.latchkey.lab.bench.lock;

import java.time.Duration;
import java.util.concurrent.locks.Lock;

/** One instance of a lock library, with its own connections. */
public interface LockClient extends AutoCloseable {
    /** Every contestant's lease, whether it is renewed or not. */
    Duration LEASE = Duration.ofSeconds(30);

    /** Returns one thread's handle on the lock of this name, taken in the library's usual way. */
    Mutex mutex(String name);

    /** As {@link #mutex}, with a lease that is not renewed. Only libraries that renew need to override this. */
    default Mutex fixedLeaseMutex(String name) {
        return mutex(name);
    }

    @Override
    default void close() {}

    /** The two calls that are measured. */
    record Mutex(Runnable lock, Runnable unlock) {
        public static Mutex of(Lock lock) {
            return new Mutex(lock::lock, lock::unlock);
        }
    }
}
