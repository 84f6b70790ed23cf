/** The entry point of the service and the commands. */
@NullMarked
package dev.latchkey.server;

import org.jspecify.annotations.NullMarked;
