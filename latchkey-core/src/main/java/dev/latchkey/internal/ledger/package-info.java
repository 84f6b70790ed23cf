/**
 * The SQL ledger. Start with {@code dev.latchkey.sql.SqlLedger}, which passes each call to one of these packages. Each
 * imports only packages that are listed after it. Not public API.
 *
 * <ul>
 *   <li>{@code status}: how the ledger stands with a sale
 *   <li>{@code recovery}: restoring a sale that Redis has lost
 *   <li>{@code recording}: copying events into the tables
 *   <li>{@code tables}: the SQL
 *   <li>{@code jdbc}: transactions, errors and migrations
 * </ul>
 */
@NullMarked
package dev.latchkey.internal.ledger;

import org.jspecify.annotations.NullMarked;
