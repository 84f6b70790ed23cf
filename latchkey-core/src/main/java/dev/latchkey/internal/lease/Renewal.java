package dev.latchkey.internal.lease;

/** What Redis answered to a renewal or a reclaim. */
public enum Renewal {
    /** The key is ours and lives on. */
    RENEWED,
    /** The key is gone or another's. */
    LOST,
    /** As {@link #LOST}, on a server that is in its grace period, where the key may be put back. */
    FORGOTTEN,
    /** There was no answer. Nothing is extended, and nothing is lost yet. */
    UNKNOWN
}
