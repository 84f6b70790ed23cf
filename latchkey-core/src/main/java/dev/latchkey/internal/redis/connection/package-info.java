/**
 * What the library needs of a Redis driver, and a connection that replaces itself. Start with {@link
 * dev.latchkey.internal.redis.connection.Connection}. Not public API.
 */
@NullMarked
package dev.latchkey.internal.redis.connection;

import org.jspecify.annotations.NullMarked;
