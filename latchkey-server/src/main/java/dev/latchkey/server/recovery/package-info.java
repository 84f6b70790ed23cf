/**
 * The commands that check a sale against its ledger, and bring a lost one back. Start at {@code ReconcileCommand} and
 * {@code RecoverCommand}.
 */
@NullMarked
package dev.latchkey.server.recovery;

import org.jspecify.annotations.NullMarked;
