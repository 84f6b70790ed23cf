package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation;

/** The lines that pass between a run and a client, each named by its first word. */
public enum Message {
    /** To a client: let the next holder stop between its read and its write. Answered with the lock's name. */
    STALL,
    /** To a client: let a stalled holder go on. */
    RESUME,
    /** To a client: try once for the lock that follows, with a renewed lease, and keep it. Answered with the result. */
    TAKE,
    /** As {@link #TAKE}, with a long fixed lease. */
    TAKE_FIXED,
    /** To a client: release the lock that follows, if it was taken. */
    FREE,
    /** To a client: send a burst of orders for the SKU that follows. Answered when all have ended. */
    RUSH,
    /** From a client: it has connected. Its clock's reading follows. */
    READY,
    /** From a client: the size of its largest batch of order calls so far. */
    BATCH,
    /** From a client: the number of a {@link Request}, and the answer to it. */
    ANSWER,
    /** From a client: an {@link Entry}, in JSON. */
    RECORD;

    /** An operation. A later entry with the same number replaces it. */
    public record Entry(long number, Operation operation) {}

    /** Returns the line that carries this message. */
    public String with(Object body) {
        return name() + " " + body;
    }

    /** Returns whether a line carries this message. */
    public boolean begins(String line) {
        return line.startsWith(with(""));
    }

    /** Returns what follows the first word of a line that carries this message. */
    public String bodyOf(String line) {
        return line.substring(with("").length());
    }
}
