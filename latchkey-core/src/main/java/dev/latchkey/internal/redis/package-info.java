/** The only code that talks to Lettuce: connections, scripts, slots, retries and timeouts. Not public API. */
@NullMarked
package dev.latchkey.internal.redis;

import org.jspecify.annotations.NullMarked;
