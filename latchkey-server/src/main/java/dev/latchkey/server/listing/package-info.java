/** The commands that print a sale's levels and orders. */
@NullMarked
package dev.latchkey.server.listing;

import org.jspecify.annotations.NullMarked;
