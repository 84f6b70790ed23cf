package dev.latchkey.lab.chaos.check;

/** What a history is checked for. */
public enum Rule {
    ONE_VALID_LEASE,
    TOKENS_RISE,
    NO_STALE_WRITE,
    NO_LOST_WRITE,
    NO_UNIT_SOLD_TWICE,
    NO_LOST_ORDER,
    SUSPENDS_ON_LOSS,
    REFUSALS_CHANGE_NOTHING,
    NO_DOUBLED_ORDER,
    LEVELS_ADD_UP,
    LEDGER_AGREES,
    PROGRESS_RESUMES,
    NO_UNEXPECTED_ERROR
}
