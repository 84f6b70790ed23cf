/** The stock engine's implementation. The decisions are in {@code orders.lua}. Not public API. */
@NullMarked
package dev.latchkey.internal.stock;

import org.jspecify.annotations.NullMarked;
