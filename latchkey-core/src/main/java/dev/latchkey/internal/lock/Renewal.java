package dev.latchkey.internal.lock;

/** How an attempt to renew a grant ended. */
enum Renewal {
    /** The key is ours and lives for another lease. */
    RENEWED,
    /** The key is gone or another's. */
    LOST,
    /** As {@link #LOST}, on a server that is in its grace period, where the key may be put back. */
    FORGOTTEN,

    /** There was no answer. Nothing is extended, and nothing is lost yet. */
    UNKNOWN
}
