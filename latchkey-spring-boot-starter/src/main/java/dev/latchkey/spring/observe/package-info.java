/**
 * Reads the state of the clients and the ledger for health checks and gauges, and passes events on to the listener
 * beans. Not API. Start at {@code HealthReport} or {@code ClientGauges}.
 */
@NullMarked
package dev.latchkey.spring.observe;

import org.jspecify.annotations.NullMarked;
