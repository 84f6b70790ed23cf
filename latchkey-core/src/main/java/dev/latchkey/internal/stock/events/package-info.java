/**
 * Delivers a sale's events. {@code GroupConsumer} is one member of a consumer group. {@code SaleMonitor} wakes consumers,
 * ledgers and each {@code EventWait} when their sale has changed, so that none of them polls.
 */
@NullMarked
package dev.latchkey.internal.stock.events;

import org.jspecify.annotations.NullMarked;
