package dev.latchkey.stock;

import java.time.Instant;

/**
 * An event that a group has yet to handle, because its handler threw. The consumer's log has the exception.
 *
 * @param event the event
 * @param tries how often the handler has failed on it
 * @param nextTry when it is due again, by Redis's clock
 */
public record FailingEvent(SaleEvent event, long tries, Instant nextTry) {}
