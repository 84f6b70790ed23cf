package dev.latchkey.stock;

import java.util.List;

/**
 * The orders that a sale has accepted, whatever became of them. Refusals, repeats and cancels of unknown ids are no orders.
 *
 * @param accepted how many were bought or reserved. It only rises, except that a recovery starts it again
 * @param complete false if the retention removed some events before they were counted
 * @param newest the last twelve in their present states, newest first, without any that the retention has removed
 */
public record OrderTally(long accepted, boolean complete, List<OrderRecord> newest) {}
