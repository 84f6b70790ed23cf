/**
 * The calls that move units: buy, reserve, confirm, cancel, refund and adjust. {@code OrderCommand} encodes one, {@code
 * OrderDispatcher} batches it, {@code orders.lua} decides it, and {@code OrderRequest} reads the answer.
 */
@NullMarked
package dev.latchkey.internal.stock.orders;

import org.jspecify.annotations.NullMarked;
