package dev.latchkey.sql;

import java.util.Optional;

/**
 * A change that Redis made and the database refused. The ledger went on without it.
 *
 * @param eventId the event's id
 * @param orderId its order, if it has one
 * @param content the whole event, for a person to read
 * @param reason why it was refused
 */
public record RefusedEvent(String eventId, Optional<String> orderId, String content, String reason) {}
