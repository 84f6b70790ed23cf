package dev.latchkey.internal.redis;

/** Names a lane of a batcher. Requests with equal keys may share a call. */
public interface BatchKey {
    /** Returns whether the same request may get another key when it is next asked for. */
    default boolean isProvisional() {
        return false;
    }
}
