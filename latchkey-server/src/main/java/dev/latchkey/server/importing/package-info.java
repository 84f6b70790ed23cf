/** The import command: from a merchant's file to a sale's stock. */
@NullMarked
package dev.latchkey.server.importing;

import org.jspecify.annotations.NullMarked;
