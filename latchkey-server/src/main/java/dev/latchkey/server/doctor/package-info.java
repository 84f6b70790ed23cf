/**
 * The {@code doctor} command, which checks a Redis for what endangers locks and stock. Start at {@code
 * TopologyChecker}.
 */
@NullMarked
package dev.latchkey.server.doctor;

import org.jspecify.annotations.NullMarked;
