/** Plain JDBC on H2, PostgreSQL and MySQL: transactions ({@code Sql}), errors, migrations, and the fence's table. */
@NullMarked
package dev.latchkey.internal.ledger.jdbc;

import org.jspecify.annotations.NullMarked;
