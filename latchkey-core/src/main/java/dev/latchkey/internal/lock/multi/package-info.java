/** Takes several locks together, all or none. Start with {@code MultiAcquisition}. Not public API. */
@NullMarked
package dev.latchkey.internal.lock.multi;

import org.jspecify.annotations.NullMarked;
