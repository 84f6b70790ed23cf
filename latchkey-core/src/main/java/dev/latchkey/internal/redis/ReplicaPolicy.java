package dev.latchkey.internal.redis;

import java.util.Optional;

/** Decides how many of one primary's replicas must have a write before it counts. Safe for many threads. */
public interface ReplicaPolicy {
    /** Returns whether a write may have to wait at all. */
    boolean applies();

    /** Returns how many replicas to wait for now. */
    int required();

    /** Returns whether a write that this many replicas have is safe from a partition, as far as can be known now. */
    default boolean mayCount(long acknowledging) {
        return true;
    }

    /** Returns how long the next {@code WAIT} may block before this policy has to decide again. */
    default long maxWaitMillis() {
        return Long.MAX_VALUE;
    }

    /** Takes the result of a {@code WAIT}, and returns whether the writes before it count. */
    boolean isEnough(int wanted, long acknowledging, long sentNanos);

    /** Takes the server's refusal of {@code WAIT}, and returns whether writes count without. */
    default boolean worksWithoutWait() {
        return false;
    }

    /** Takes the answer to an {@code INFO} that was sent at this time. */
    default void observe(ServerInfo info, long sentNanos) {}

    /** Returns whether the primary has had replicas, and writes now count without any. */
    default boolean isUnreplicated() {
        return false;
    }

    /** Returns which protection the primary rules out, with the cure. */
    default Optional<String> missingProtection() {
        return Optional.empty();
    }

    /** Always this many, however many there are. */
    record Strict(int required) implements ReplicaPolicy {
        @Override
        public boolean applies() {
            return required > 0;
        }

        @Override
        public boolean isEnough(int wanted, long acknowledging, long sentNanos) {
            return acknowledging >= required;
        }
    }
}
