/**
 * Connects Latchkey to H2, PostgreSQL or MySQL: {@link dev.latchkey.sql.SqlLedger} records sales, and {@link
 * dev.latchkey.sql.SqlFence} refuses stale lock holders. {@link dev.latchkey.sql.SqlSchema} creates their tables.
 */
@NullMarked
package dev.latchkey.sql;

import org.jspecify.annotations.NullMarked;
