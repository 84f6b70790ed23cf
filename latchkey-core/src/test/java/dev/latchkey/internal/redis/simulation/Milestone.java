package dev.latchkey.internal.redis.simulation;

/** The paths that the schedules must go on reaching. Each is seen from outside the client. */
enum Milestone {
    REPLIED,
    REPLIED_AS_RESENT,
    REFUSED,
    OUTCOME_UNKNOWN,
    CLOSED_IN_FLIGHT,
    LATE_BY_A_STALL,
    SHARED_A_CALL,
    SPLIT_FROM_A_BATCH,
    RAN_TWICE,
    RAN_AFTER_ITS_ANSWER,
    RAN_JUST_AFTER_GRACE,
    RAN_AFTER_ASKING,
    RAN_ON_A_PROMOTED_REPLICA,
    TIMED_OUT_IN_GRACE,
    TIMED_OUT_FOR_REPLICAS,
    TIMED_OUT_UNCONFIRMED,
    WENT_ON_WITHOUT_A_REPLICA,
    GRACE_REJOINED_AFTER_A_CLOCK_STEP,
    WAIT_CAME_BACK_SHORT,
    SILENT_CONNECTION_DROPPED,
    DIAL_TIMED_OUT,
    PROXY_ERROR,
    // The codes of error replies to calls.
    NOSCRIPT,
    READONLY,
    LOADING,
    BUSY,
    OOM,
    MISCONF,
    NOREPLICAS,
    CLUSTERDOWN,
    MOVED,
    ASK,
    TRYAGAIN
}
