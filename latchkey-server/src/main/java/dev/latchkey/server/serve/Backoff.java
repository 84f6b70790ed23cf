package dev.latchkey.server.serve;

import java.time.Duration;

/** The pauses before a process is started again. They double while it keeps ending. For one thread. */
final class Backoff {
    private static final Duration FIRST = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofSeconds(30);
    private static final Duration STEADY = Duration.ofMinutes(1);

    private Duration next = Duration.ZERO;

    /** Returns the pause after a run of this length. */
    Duration after(Duration run) {
        Duration pause = run.compareTo(STEADY) >= 0 ? Duration.ZERO : next;
        Duration doubled = pause.isZero() ? FIRST : pause.multipliedBy(2);
        next = doubled.compareTo(LONGEST) < 0 ? doubled : LONGEST;
        return pause;
    }
}
