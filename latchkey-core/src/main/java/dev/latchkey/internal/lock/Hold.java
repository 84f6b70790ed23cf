package dev.latchkey.internal.lock;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The state behind one {@code Lease}. It changes only under the lock's monitor; {@link #isSurelyValid} needs none.
 */
final class Hold {
    enum Status {
        OPEN,
        /** Ended before its holder closed it, and the holder has yet to close it. */
        LOST,
        LOST_AND_CLOSED,
        CLOSED
    }

    final Waiter waiter;
    final Grant grant;
    final long token;
    final long startNanos;

    /** When {@code maxHold} ends it. */
    final long limitNanos;

    final List<Runnable> onLost = new ArrayList<>(0);

    /** Set by whichever comes first: the caller taking its lease, or a closing client taking it back. */
    final AtomicBoolean spokenFor = new AtomicBoolean();

    volatile Status status = Status.OPEN;
    String lossReason = "";
    boolean warnedOfLength;

    Hold(Waiter waiter, Grant grant, long startNanos, long limitNanos) {
        this.waiter = waiter;
        this.grant = grant;
        this.token = grant.takeToken();
        this.startNanos = startNanos;
        this.limitNanos = limitNanos;
    }

    long endNanos() {
        return Math.min(grant.validUntilNanos(), limitNanos);
    }

    /** False may be out of date by a renewal that is being recorded. Only the state machine declares a loss. */
    boolean isSurelyValid(long nowNanos) {
        return nowNanos < endNanos() && status == Status.OPEN;
    }

    boolean isLost() {
        Status now = status;
        return now == Status.LOST || now == Status.LOST_AND_CLOSED;
    }
}
