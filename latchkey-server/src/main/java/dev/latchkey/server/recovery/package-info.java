/** The commands that check a sale against its ledger, and bring a lost one back. */
@NullMarked
package dev.latchkey.server.recovery;

import org.jspecify.annotations.NullMarked;
