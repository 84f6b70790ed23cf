/** Copies a sale's events into the tables. {@code Recorder} applies one batch, and {@code Follower} keeps doing so. */
@NullMarked
package dev.latchkey.internal.ledger.recording;

import org.jspecify.annotations.NullMarked;
