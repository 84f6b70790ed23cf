/** What an application knows of its ledger, for health and metrics. Not part of the API. */
@NullMarked
package dev.latchkey.internal.watch;

import org.jspecify.annotations.NullMarked;
