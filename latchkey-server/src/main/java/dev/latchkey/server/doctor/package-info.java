/** Checks a Redis for what endangers locks and stock. */
@NullMarked
package dev.latchkey.server.doctor;

import org.jspecify.annotations.NullMarked;
