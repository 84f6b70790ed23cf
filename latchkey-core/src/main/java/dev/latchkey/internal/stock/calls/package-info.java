/**
 * What every call on a sale shares: its timeout, its errors, and the check that Redis has lost none of the sale's history.
 * Start with {@code SaleCalls}. The Lua files here are the parts that other scripts include: {@code sale.lua} first, and
 * {@code sale-state.lua} to change orders and levels.
 */
@NullMarked
package dev.latchkey.internal.stock.calls;

import org.jspecify.annotations.NullMarked;
