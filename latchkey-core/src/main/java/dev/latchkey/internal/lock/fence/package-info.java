/** A value in Redis that refuses stale fencing tokens. Start with {@code fenced-value.lua}. Not public API. */
@NullMarked
package dev.latchkey.internal.lock.fence;

import org.jspecify.annotations.NullMarked;
