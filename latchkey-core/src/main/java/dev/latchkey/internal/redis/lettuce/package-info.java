/**
 * Connections through Lettuce. No other package uses Lettuce, apart from the signatures of the builders. Start with {@link
 * dev.latchkey.internal.redis.lettuce.LettuceEndpoints}. Not public API.
 */
@NullMarked
package dev.latchkey.internal.redis.lettuce;

import org.jspecify.annotations.NullMarked;
