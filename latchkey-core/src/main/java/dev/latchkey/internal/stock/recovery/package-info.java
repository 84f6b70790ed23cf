/**
 * The calls that a ledger makes on a sale in Redis: {@code LedgerReports} says how far it has come, which is how a loss is
 * noticed, and {@code RecoveryReader} and {@code RecoveryWriter} read what is left and write the sale back. The decisions are
 * in {@code dev.latchkey.internal.ledger}.
 */
@NullMarked
package dev.latchkey.internal.stock.recovery;

import org.jspecify.annotations.NullMarked;
