package dev.latchkey.lab.chaos.check;

/** What a history is checked for. */
public enum Rule {
    ONE_VALID_LEASE(false),
    TOKENS_RISE(false),
    NO_STALE_WRITE(false),
    NO_LOST_WRITE(false),
    NO_LOST_ORDER(false),
    REFUSALS_CHANGE_NOTHING(true),
    NO_DOUBLED_ORDER(true),
    LEVELS_ADD_UP(true),
    PROGRESS_RESUMES(true),
    NO_UNEXPECTED_ERROR(true);

    /** Whether it holds even when a replica is promoted without the latest writes. */
    final boolean unconditional;

    Rule(boolean unconditional) {
        this.unconditional = unconditional;
    }
}
