/** The commands that print a sale's levels and orders: {@code StockCommand} and {@code ExportCommand}. */
@NullMarked
package dev.latchkey.server.listing;

import org.jspecify.annotations.NullMarked;
