/**
 * How a sale is stored in Redis: its key names ({@code SaleKeys}), values ({@code SaleCodec}) and events ({@code
 * EventCodec}), and what each event does to a level ({@code LevelChange}). See {@code docs/maintainers/layout-stock.md}.
 */
@NullMarked
package dev.latchkey.internal.stock.format;

import org.jspecify.annotations.NullMarked;
