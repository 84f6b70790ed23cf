/**
 * Reads rows from CSV and xlsx files, and keeps text from being taken for a formula or a number. Start at {@code
 * SpreadsheetFile}.
 */
@NullMarked
package dev.latchkey.server.spreadsheet;

import org.jspecify.annotations.NullMarked;
