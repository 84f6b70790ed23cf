/** What the service knows of its ledger, for health and metrics. */
@NullMarked
package dev.latchkey.server.watch;

import org.jspecify.annotations.NullMarked;
