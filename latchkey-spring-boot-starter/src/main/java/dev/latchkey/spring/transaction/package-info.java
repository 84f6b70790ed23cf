/**
 * Finds the database transactions that Spring has open, and their isolation levels. It knows nothing of locks. Not API.
 * Start at {@code Transactions}.
 */
@NullMarked
package dev.latchkey.spring.transaction;

import org.jspecify.annotations.NullMarked;
