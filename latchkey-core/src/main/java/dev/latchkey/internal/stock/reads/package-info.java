/** Reads a sale's sums, levels, orders and events: {@code AtomicReads} in one call, and {@code Listings} in long pages. */
@NullMarked
package dev.latchkey.internal.stock.reads;

import org.jspecify.annotations.NullMarked;
