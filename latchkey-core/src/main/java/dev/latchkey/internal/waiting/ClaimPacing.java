package dev.latchkey.internal.waiting;

/** Decides how long a client pauses before its next {@link Claim} on one name. It is called under the driver's monitor. */
public interface ClaimPacing {
    /** A claim that was sent at this time has been granted. */
    void granted(long sentNanos);

    /** A claim has been refused. Returns how long to wait before claiming again. */
    long refused(Claim.Refused refusal, long nowNanos);

    /** This client has released a grant. */
    void released(long nowNanos);

    /** Returns when to claim again after the last release. */
    long resumeNanos();

    /** Returns how long to wait before claiming what another client has just released. */
    long pauseWhenWokenNanos(long nowNanos);
}
