/** Says how the ledger stands with a sale: {@code StatusReader} once, {@code StatusWatcher} all the time, {@code Comparer} in detail. */
@NullMarked
package dev.latchkey.internal.ledger.status;

import org.jspecify.annotations.NullMarked;
