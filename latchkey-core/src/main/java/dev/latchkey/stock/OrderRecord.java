package dev.latchkey.stock;

import java.time.Instant;
import java.util.Optional;

/**
 * An order as the sale has it now.
 *
 * @param id the order's id
 * @param state where it stands
 * @param order its contents; empty if a cancel overtook the order, so that they never arrived
 * @param expiresAt when the hold ends by Redis's clock; present only while the order is held
 */
public record OrderRecord(String id, OrderState state, Optional<Order> order, Optional<Instant> expiresAt) {}
