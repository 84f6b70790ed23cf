package dev.latchkey.stock;

/**
 * A whole sale, as read without waiting for expired holds to be returned.
 *
 * @param info its status, rules and sums
 * @param backlog whether expired holds may still be counted as held. If so, the units held and available are not exact
 */
public record SaleOverview(SaleInfo info, boolean backlog) {}
