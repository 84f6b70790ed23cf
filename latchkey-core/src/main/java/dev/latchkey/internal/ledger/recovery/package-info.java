/**
 * Restores a sale that Redis has lost, wholly or in part. {@code Recoverer} has the steps, {@code RedisDiff} finds where
 * the two sides differ, and {@code SaleUnion} decides what wins.
 */
@NullMarked
package dev.latchkey.internal.ledger.recovery;

import org.jspecify.annotations.NullMarked;
