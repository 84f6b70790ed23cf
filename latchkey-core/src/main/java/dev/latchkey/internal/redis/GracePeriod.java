package dev.latchkey.internal.redis;

/**
 * The time after a restart or a promotion in which a server grants no lock and takes no order, so that clients can first
 * put back what it has lost. Clients agree on its end through a key, and each holds its own calls back.
 *
 * @param noticedNanos when this client first met the server
 * @param endNanos the end by this client's clock, which errs on the late side
 * @param endMillis the end by the server's clock
 */
public record GracePeriod(long noticedNanos, long endNanos, long endMillis) {
    /** For a server that is not examined for restarts. */
    public static final GracePeriod NONE = new GracePeriod(0, 0, 0);

    /** Returns whether the grace period had yet to end at this time. */
    public boolean covers(long nanos) {
        return nanos < endNanos;
    }
}
