/** The ledger's benchmark: its rate beside the stock engine's, and the size of {@code serve}'s H2 file. */
@NullMarked
package dev.latchkey.lab.bench.ledger;

import org.jspecify.annotations.NullMarked;
