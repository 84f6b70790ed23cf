/**
 * The {@code serve} command: its flags, its local stores, and starting and stopping the service. Start at {@code
 * Service}.
 */
@NullMarked
package dev.latchkey.server.serve;

import org.jspecify.annotations.NullMarked;
